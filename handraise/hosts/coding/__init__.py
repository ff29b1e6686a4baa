"""Claude Code and Codex. A host runs this code before every tool call, so each import here is paid for."""
