"""Outlines that a person chose in place of those that the network finds."""
