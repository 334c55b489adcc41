"""Protocols, running them, their results and statistics."""
