"""Tables, figures and pages, derived from saved results alone."""

from itertools import product
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facerec.report.console import print_run
    from facerec.report.pictures import contact_sheet
    from facerec.report.writing import write_report

__all__ = ["REPORT_FILES", "contact_sheet", "print_run", "write_report"]

_STEMS = {
    ("tables", "md csv tex"): "rates sweeps published effects sweep-effects losses ranks verification experiments "
    "diagnostics failures comparison differences by-* errors timings weights-*occluded",
    ("figures", "png pdf"): "main sweeps cmc roc figure[23]-[0-9] figure4",
}
_DERIVED = (
    f"{folder}/{prefix}{stem}.{suffix}"
    for (folder, suffixes), stems in _STEMS.items()
    for prefix, stem, suffix in product(("", "run[0-9]*-"), stems.split(), suffixes.split())
)
REPORT_FILES = ("report.html", *_DERIVED, "bob/scores-*.csv")
"""Glob patterns of what ``write_report`` writes."""

_MODULES = {"contact_sheet": "pictures", "print_run": "console", "write_report": "writing"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(name)
    return resolve_name(f"{__name__}.{_MODULES[name]}:{name}")
