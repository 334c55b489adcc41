"""VRPCA and its rivals."""
