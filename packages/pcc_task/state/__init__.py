"""What is stored of a task: its row, its request, its log and its budget."""
