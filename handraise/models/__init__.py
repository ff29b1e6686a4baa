"""One small interface to every model, and a file per provider."""
