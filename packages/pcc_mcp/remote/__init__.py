"""`pcc-mcp serve --http`: boxes for agents on other machines."""
