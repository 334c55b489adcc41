"""Files in, arrays and tables out: images, labels, sample tables, database layouts and downloads."""
