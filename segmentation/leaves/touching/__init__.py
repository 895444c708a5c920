"""Separating leaves that touch."""
