"""`pcc-mcp bridge`: a remote server's tools, with this machine's files."""
