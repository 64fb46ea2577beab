"""Creating, pausing, handing over and ending boxes."""
