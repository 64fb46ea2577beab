"""Native boxes on another machine, where pcc is installed too."""
