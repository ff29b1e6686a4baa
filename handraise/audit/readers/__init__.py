"""One reader for each format. Each knows its records by their content, and turns them into events."""
