"""The product's words as models, and its rules as pure functions. Nothing here does I/O."""
