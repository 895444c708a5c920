"""Simulated models of real devices. Each is a JSON file, from this folder or from a user's device check."""
