"""Checking attached devices, and describing each so that the simulator can stand in for it."""
