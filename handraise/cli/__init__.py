"""The `handraise` command: parse, call the client, print."""
