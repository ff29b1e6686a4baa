"""One module of routes for each word of the design."""
