"""The task inbox as an MCP server, and its panel. It reaches tasks through the client, as a user's program would."""
