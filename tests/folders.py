"""Small studies on disk, made of the demo's AT&T faces, and the command run on them."""

import csv
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from PIL import Image

from facerec.data.columns import EYE_COLUMNS
from tests.att_faces import photos

PROTOCOL = """
name = "small"

[data]
layout = "table"

[[experiment]]
name = "band"
gallery = { shot = 1 }
probe = { shot = { not = 1 } }
occluder = "eye-band"
eye_noise = 0.08
"""


@dataclass
class Folder:
    root: Path
    rows: list

    @property
    def protocol(self):
        return self.root / "protocol.toml"

    def save(self, protocol=None):
        with (self.root / "samples.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for row in self.rows for name in row)))
            writer.writeheader()
            writer.writerows(self.rows)
        if protocol:
            self.protocol.write_text(protocol, encoding="utf-8")
        return self

    def unlabel(self, *rows):
        for row in rows:
            self.rows[row].update(dict.fromkeys(EYE_COLUMNS, ""))
        return self.save()


def make_folder(root, people=range(1, 5), shots=(1, 2, 3)):
    """DIR/s1/1.png and so on, with a labelled samples.csv and a protocol.toml."""
    rows = []
    for person in people:
        (root / f"s{person}").mkdir(parents=True)
        for shot in shots:
            (image,), _, eyes = photos([person], [shot])
            Image.fromarray(image).save(root / (path := f"s{person}/{shot}.png"))
            labels = dict(zip(EYE_COLUMNS, eyes.ravel().tolist(), strict=True))
            rows.append({"path": path, "subject": f"s{person}", "shot": shot, **labels})
    return Folder(root, rows).save(PROTOCOL)


def table(path):
    return pd.read_csv(path, dtype={"subject": str, "predicted": str}, keep_default_na=False)
