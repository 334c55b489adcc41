import io
import shutil
import subprocess
from itertools import pairwise

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from facerec.data.tables import unescape
from facerec.report import print_run
from facerec.report.effect_tables import effects_table, losses_table
from facerec.report.rate_tables import published_table, rates_table, with_sources
from facerec.report.table import Entry, Table, printable
from facerec.report.text_formats import save_table, to_latex, to_markdown
from tests.synthetic_runs import ABLATION, AWKWARD_NAMES, DEMO, make_run

PUBLISHED = [
    {"rate": 38.2, "recognizer": "dct", "alignment": "fixed", "deocclusion": "none", "source": "A & B, Table 4"},
    {"rate": 99.8, "method": "RSC", "source": "C"},
]
NAMES = [*AWKWARD_NAMES, "[a](b) `c` ~d~ __e__", "a--b #1", "Øre Łódź Ngô Việt ½ α 🙂", "two\nlines"]


def printed(run, width=80):
    console = Console(file=io.StringIO(), width=width)
    print_run(run, console)
    return console.file.getvalue()


def awkward_table(copies=1):
    rows = [([name], [Entry(name), Entry("−1.5*", "[−2, 1]", {"": -1.5, "low": -2}, True)]) for name in NAMES * copies]
    return Table("by-a_b", "50% & <more>", ["name_"], [("$", "text"), ("$", "#")], rows, [" ".join(NAMES)])


def test_an_ablation_is_one_table_within_80_columns():
    run = make_run(DEMO)
    lines = printed(run).splitlines()
    assert max(map(cell_len, lines)) <= 80
    row = next(line for line in lines if line.startswith("band-misaligned"))
    assert row.split()[1:] == [f"{cell.rate:.1f}" for cell in run.cells[18:24]]
    assert run.finding.headline in lines


def test_a_wide_table_loses_nothing_in_a_narrow_terminal():
    methods = [(f"recognizer{number}", "fixed", "none", "given") for number in range(12)]
    run = make_run([{"name": "n" * 70}], methods, lambda cell: 0.11 + int(cell["recognizer"][10:]) / 20)
    text = printed(run, 50)
    assert max(map(cell_len, text.splitlines())) <= 50
    assert "…" not in text
    assert all(f"{cell.rate:.1f}" in text and cell.method.recognizer in text for cell in run.cells)


def test_the_terminal_takes_names_as_text_and_lists_failures_and_notes():
    text = printed(make_run([{"name": "[red]a\x1b[2J:smile:"}], ABLATION[:1], failed=12, notes=["[b]108 people"]))
    for expected in "[red]a\\x1b[2J:smile:", "000/1.png", "no face found", "And 2 more", "[b]108 people":
        assert expected in text
    assert "\x1b" not in text


def test_published_figures_are_marked_and_come_with_the_source_of_our_eyes():
    run = make_run([{"name": "sun", "published": PUBLISHED}], ABLATION[::-3] + ABLATION[:1])
    table = with_sources(rates_table(run), run)
    assert [entry.text for entry in table.rows[1][1]] == ["", "", "38.2"]
    assert table.rows[1][0] == ["sun, published"]
    assert "A & B, Table 4. Our eyes: gallery labelled, probe located." in table.notes[-1]
    assert [entries[0].text for _, entries in published_table(run).rows] == ["62.0", ""]
    assert all(text in printed(run) for text in ("38.2", "99.8", "RSC"))


def test_a_published_figure_never_stands_beside_another_method():
    run = make_run([{"name": "sun", "published": PUBLISHED}], [("lbph", "fixed", "none", "given")])
    assert len(rates_table(run).rows) == 1


def test_markdown_shows_names_as_they_are():
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(to_markdown(awkward_table()))
    cells = [token.children for before, token in pairwise(tokens) if before.type == "td_open"]
    assert [[(part.type, part.content) for part in cell] for cell in cells[::3]] == [
        [("text", printable(name))] for name in NAMES
    ]


def test_csv_has_numbers_and_harmless_text(tmp_path):
    save_table(awkward_table(), tmp_path)
    table = pd.read_csv(tmp_path / "by-a_b.csv", dtype={"name_": str}, keep_default_na=False, encoding="utf-8")
    assert unescape(table["name_"]).tolist() == NAMES
    assert not table["name_"].str.startswith("=").any()
    assert table.loc[0, ["$, #", "$, # low"]].tolist() == [-1.5, -2]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_any_names_and_ordinary_tables_fit_the_page(tmp_path):
    def compiled(tables):
        body = "\\clearpage\n".join(map(to_latex, tables))
        preamble = "\\documentclass{article}\\usepackage[margin=2.5cm]{geometry}\\usepackage{booktabs,longtable}"
        (tmp_path / "t.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\\end{{document}}", encoding="utf-8")
        done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b"")
        assert done.returncode == 0, done.stdout[-1500:]
        return done.stdout

    compiled([awkward_table(), awkward_table(5)])
    run = make_run(DEMO)
    wide = make_run(DEMO[:4], [(recognizer, *method[1:]) for recognizer in ("dct", "lbph") for method in ABLATION])
    assert to_latex(rates_table(wide)).count("[") == 12 * 4 + 2 * 4
    assert b"Overfull" not in compiled([rates_table(wide), rates_table(run), losses_table(run), effects_table(run)])
