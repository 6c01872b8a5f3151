"""The MCP server for coding assistants. Only this package needs the `mcp` extra."""
