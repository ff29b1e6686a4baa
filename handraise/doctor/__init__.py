"""Finding what is wrong with a set-up, without changing it."""
