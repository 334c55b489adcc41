"""The face frame, warps, finding eyes and the eye-position search."""
