"""Entry points for coding agents: hooks and the MCP server."""
