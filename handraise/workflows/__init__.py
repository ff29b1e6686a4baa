"""The order of steps. Nothing here does I/O, and a change must still replay the histories under tests/."""
