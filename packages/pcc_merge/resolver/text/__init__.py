"""Files that need no grammar: documents, and files that are sets of lines."""
