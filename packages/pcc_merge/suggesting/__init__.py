"""The resolver, put to the files of a merge or rebase that has stopped."""
