"""`facerec deocclude`: restoring single photos."""
