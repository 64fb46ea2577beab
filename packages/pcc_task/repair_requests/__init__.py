"""What `pcc-task repair` does around the repairs that a runner carries out."""
