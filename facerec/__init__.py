"""Study face recognition under occlusion."""

__version__ = "0.1.0"
