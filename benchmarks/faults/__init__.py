"""Mixed requests on a cluster whose every part is killed at random, and a check of the promises afterwards."""
