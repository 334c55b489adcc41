"""Tables, figures and pages, derived from saved results alone."""
