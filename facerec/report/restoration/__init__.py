"""The tables, figures and page of a restoration run."""
