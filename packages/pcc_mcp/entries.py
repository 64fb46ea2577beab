"""The former home of `tool_schema`, kept for MCP tools that import from here."""

from pcc_mcp.tool_schema import *  # noqa: F403
