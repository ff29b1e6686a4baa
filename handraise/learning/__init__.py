"""The long steps of a learning run, which call models: proposing, checking, blaming and rerunning the pool."""
