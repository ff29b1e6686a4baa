"""Tables that only tasks need."""
