"""Files, locks, processes, time and stderr: the operating system, as pcc uses it."""
