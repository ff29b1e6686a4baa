"""Running the parts: Temporal's dev server, the API and a worker, together or apart."""
