"""Painted occluders, the regions of real ones, and finding an occluder."""
