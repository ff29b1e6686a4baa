"""Tables that only actions need."""
