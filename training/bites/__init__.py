"""The network that finds bites in an outline."""
