"""Rates, effects and losses, with intervals and tests that take the subject, not the probe, as the unit."""
