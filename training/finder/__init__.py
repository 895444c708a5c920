"""The leaf finder: its generated scenes, its real pictures, and its network."""
