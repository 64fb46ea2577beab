"""What is stored of a box: its row, its steps and its log."""
