"""The columns of a table of samples that mean something to facerec. Any others are there to select by."""

EYE_COLUMNS = ["left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"]
"""Pixels of the upright image, 0-based. "Left" is the left of the image. All four are NaN where there is no label."""

OPTIONAL_COLUMNS = ["mask", "landmarks", "source"]
"""The path of a mask, the path of a .pts file, and where the row's labels were read. Each is "" if there is none."""

SAMPLE_TABLE = "samples.csv"

PIXEL_DIGEST = "pixel_digest"
"""Written by `facerec annotate`: which picture a row's eyes belong to."""

LABELS_FOR = "labels_for"
"""Written by `facerec annotate`: the layout that lists the images, to which the table only adds labels."""
