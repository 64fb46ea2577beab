"""The MCP tools, one module a group. An entry runs a command and names what came of it."""
