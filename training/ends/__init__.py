"""The network that finds a leaf's base and apex."""
