"""The Model Context Protocol door. Only server.py needs the `mcp` extra."""
