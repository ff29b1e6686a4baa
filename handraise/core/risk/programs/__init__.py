"""Rules for the programs that a shell line runs. Each module has a table `RULES`, by program name."""
