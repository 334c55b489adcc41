"""The table of samples that every layout gives: one row an image."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from facerec.data.columns import EYE_COLUMNS, OPTIONAL_COLUMNS
from facerec.data.eyes import eye_faults, order_by_x
from facerec.data.files import check_names, some_of


def make_samples(
    rows: pd.DataFrame | Sequence[Mapping[str, str]],
    eyes: np.ndarray | None = None,
    *,
    notes: Iterable[str] = (),
    aligned: bool = False,
) -> pd.DataFrame:
    """Samples from rows of text, which have at least `path` and `subject`, and their (n, 4) eyes."""
    given = pd.DataFrame(rows, dtype=object)
    check_names(path for name in ("path", "mask", "landmarks") for path in given.get(name, ()))
    text = pd.DataFrame(rows, dtype=str).reset_index(drop=True)
    own = [name for name in text if name not in ("path", "subject", *EYE_COLUMNS, *OPTIONAL_COLUMNS)]
    samples = text.reindex(columns=["path", "subject", *own, *EYE_COLUMNS, *OPTIONAL_COLUMNS], fill_value="")
    samples[EYE_COLUMNS] = np.full((len(samples), 4), np.nan) if eyes is None else eyes
    samples.attrs = {"aligned": aligned, "trust_labels": True, "notes": list(notes)}
    return samples


def with_database_eyes(samples: pd.DataFrame, eyes: np.ndarray, sources: Sequence[str]) -> pd.DataFrame:
    """Add a licensed database's own (n, 4) labels. Users cannot be asked to mend those, so bad ones are dropped."""
    bad = sorted(eye_faults(eyes))
    samples[EYE_COLUMNS] = order_by_x(eyes)
    samples.loc[bad, EYE_COLUMNS] = np.nan
    samples["source"] = pd.Series(sources, dtype=str).where(samples[EYE_COLUMNS[0]].notna(), "")
    samples.attrs["trust_labels"] = False
    if bad:
        samples.attrs["notes"].append(
            "The database's eye labels coincide, are half given or lie off the image, so the eyes are located "
            f"instead, for {some_of(samples['path'].iloc[bad].tolist())}."
        )
    return samples
