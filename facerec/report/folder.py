"""The folder that a report is written to, and what its page says of any kind of run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from facerec.errors import InputError
from facerec.report import REPORT_FILES
from facerec.report.charts import Chart, save_chart
from facerec.report.page import Plot, Section, files_of, write_page
from facerec.report.table import Table
from facerec.report.text_formats import save_table
from facerec.study.store import RECORD, read_record

_MOST_REMARKS = 20


class ReportFolder:
    """Saves tables and figures under a ``prefix``, and knows which files it has written."""

    def __init__(self, path: Path, records: Sequence[Mapping[str, Any]]) -> None:
        _check_free(path, records)
        self.path, self.prefix = path, ""
        self.written: set[Path] = set()

    def tables(self, *tables: Table) -> list[Table]:
        """Save those that have rows, and return them for the page."""
        kept = [replace(table, name=self.prefix + table.name) for table in tables if table.rows]
        for table in kept:
            self.written.update(save_table(table, self.path / "tables"))
        return kept

    def plot(self, chart: Chart) -> Plot:
        """Save a chart, and return it for the page."""
        paths, urls = save_chart(replace(chart, name=self.prefix + chart.name), self.path / "figures")
        self.written.update(paths)
        return Plot(chart.caption, [(panel.title, url) for panel, url in zip(chart.panels, urls, strict=True)])

    def finish(self, name: str, about: str, sections: Sequence[Section]) -> Path:
        """Write the page, and delete the tables and figures that only the page before it had."""
        page = self.path / "report.html"
        files, earlier = sorted(path.relative_to(self.path).as_posix() for path in self.written), files_of(page)
        for stale in (path for kind in ("tables", "figures") for path in self.path.glob(f"{kind}/*")):
            if stale not in self.written and stale.relative_to(self.path).as_posix() in earlier:
                stale.unlink()
        write_page(page, name, about, sections, files)
        return page


def _check_free(folder: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """Refuse a folder in which the report of these runs could replace another run's, or someone's own files."""
    if (folder / RECORD).exists():
        if read_record(folder).get("digest") not in [record["digest"] for record in records]:
            raise InputError(f"{folder} holds another run. Choose another --out.")
        if len(records) > 1:
            raise InputError(f"A comparison would replace the report of the run in {folder}. Choose another --out.")
    elif not files_of(folder / "report.html"):
        for path in (path for pattern in REPORT_FILES for path in folder.glob(pattern)):
            raise InputError(f"{path} belongs to no finished report. Move it away, or choose another --out.")


def first_remarks(remarks: list[str]) -> list[str]:
    """Notes or warnings, cut short if there are many."""
    more = len(remarks) - _MOST_REMARKS
    return remarks[:_MOST_REMARKS] + [f"And {more:,} more in run.json."] * (more > 0)


def licence_warnings(record: Mapping[str, Any], has_faces: bool) -> list[str]:
    """What a page must say of a licensed database."""
    if not record["protocol"]["data"].get("licensed"):
        return []
    advice = (
        "This page shows some. Before you share it, make one without them: facerec report RUN --no-faces."
        if has_faces
        else "This page has none (--no-faces)."
    )
    return [f"The faces of this database are licensed and may not be passed on. {advice}"]


def about_section(record: Mapping[str, Any], tables: list[Table], terms: Mapping[str, str]) -> Section:
    """Where a run's numbers come from."""
    facts = {
        "data": record["protocol"]["data"].get("credit"),
        "seed": str(record["seed"]),
        "digest": str(record["digest"]),
        "versions": ", ".join(f"{name} {version}" for name, version in record["versions"].items()),
    }
    settings = json.dumps({name: record[name] for name in ("protocol", "parameters")}, indent=2, ensure_ascii=False)
    return Section(
        "About this run",
        points=first_remarks(record["notes"]),
        tables=tables,
        terms={**terms, **{name: text for name, text in facts.items() if text}},
        record=settings if len(settings) < 100_000 else "See run.json.",
    )
