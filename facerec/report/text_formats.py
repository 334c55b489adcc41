"""A table as Markdown, LaTeX and CSV files."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from math import ceil
from pathlib import Path

from rich.cells import cell_len

from facerec.data.files import write_atomically
from facerec.data.tables import write_table
from facerec.report.table import Entry, Table, printable

_LINES_ON_A_PAGE, _COLUMNS_ON_A_PAGE = 44, 7
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\, these would be read as its arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "-": "-{}",
    "−": "$-$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "→": r"$\rightarrow$",
    "–": "--{}",
    "—": "---{}",
    "’": "'",
}
_LATIN_LETTERS = "ßæÆøØœŒłŁı"
_LATIN_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file whole or not at all."""
    with write_atomically(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def save_table(table: Table, folder: Path) -> list[Path]:
    """Write a table in all three formats."""
    paths = [folder / f"{table.name}.{suffix}" for suffix in ("md", "tex", "csv")]
    write_text(paths[0], to_markdown(table))
    write_text(paths[1], to_latex(table))
    write_table(table.to_frame(), paths[2])
    return paths


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*|<>&~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(:]", r"\\\g<0>", printable(text))


def _entry_text(entry: Entry, escape: Callable[[str], str], strong: str, detail: str) -> str:
    text = strong % escape(entry.text) if entry.strong else escape(entry.text)
    return text + (detail % escape(entry.detail) if entry.detail else "")


def to_markdown(table: Table) -> str:
    """A GitHub-flavoured table under its title."""
    lines = [[_markdown_text(heading) for heading in [*table.stubs, *table.flat_headings()]]]
    for stubs, entries in table.rows:
        texts = [_entry_text(entry, _markdown_text, "**%s**", " %s") for entry in entries]
        lines.append([*map(_markdown_text, stubs), *texts])
    widths = [max(3, *map(cell_len, column)) for column in zip(*lines, strict=True)]
    right = [False] * len(table.stubs) + table.numeric()
    lines.insert(1, ["-" * (width - 1) + "-:"[side] for width, side in zip(widths, right, strict=True)])

    def padded(text: str, width: int, to_right: bool) -> str:
        padding = " " * (width - cell_len(text))
        return padding + text if to_right else text + padding

    body = "\n".join(f"| {' | '.join(map(padded, line, widths, right))} |" for line in lines)
    return "\n\n".join([f"**{_markdown_text(table.title)}**", body, *map(_markdown_text, table.notes)]) + "\n"


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii() or character in _LATIN_LETTERS:
        return _LATEX.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _LATIN_ACCENTS:
        return f"\\{_LATIN_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def latex_text(text: str) -> str:
    """Text that plain pdfLaTeX prints as it is. A character that its fonts lack is given by its code point."""
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"-\{\}(?![-$])|(?<=.)\{([\[\]*])\}", lambda found: found[1] or "-", escaped)


def _latex_headings(table: Table) -> list[str]:
    lines, levels = [], table.headings()
    for level in levels[:-1]:
        spans = [f"\\multicolumn{{{span}}}{{c}}{{{latex_text(text)}}}" for text, span in level]
        rules, first = [], len(table.stubs) + 1
        for _, span in level:
            rules.append(f"\\cmidrule(lr){{{first}-{first + span - 1}}}")
            first += span
        lines += [" & ".join([""] * len(table.stubs) + spans) + r" \\", " ".join(rules)]
    last = [*table.stubs, *(column[-1] for column in table.columns)]
    return [r"\toprule", *lines, " & ".join(map(latex_text, last)) + r" \\", r"\midrule"]


def _latex_rows(table: Table, stacked: bool) -> list[str]:
    lines = []
    for stubs, entries in table.rows:
        detail = "%.0s" if stacked else " {\\scriptsize %s}"
        texts = [_entry_text(entry, latex_text, "\\textbf{%s}", detail) for entry in entries]
        details = [f"{{\\scriptsize {latex_text(entry.detail)}}}" for entry in entries]
        lines.append(" & ".join([*map(latex_text, stubs), *texts]) + r" \\")
        if stacked and any(entry.detail for entry in entries):
            lines[-1] += "*[-2pt]"
            lines.append(" & ".join([""] * len(stubs) + details) + r" \\")
    return lines


def to_latex(table: Table) -> str:
    """A booktabs table to ``\\input``, in several parts if it has too many columns for a page."""
    width = ceil(len(table.columns) / ceil(len(table.columns) / _COLUMNS_ON_A_PAGE))
    parts: list[str] = []
    for start in range(0, len(table.columns), width):
        rows = [(stubs, entries[start : start + width]) for stubs, entries in table.rows]
        part = replace(table, columns=table.columns[start : start + width], rows=rows)
        continued = replace(part, name=f"{table.name}-{len(parts) + 1}", title=f"{table.title}, continued")
        parts.append(_latex_part(continued if start else part))
    return "".join(parts)


def _latex_part(table: Table) -> str:
    """A float, or a longtable if it has too many rows for a page."""
    columns = "l" * len(table.stubs) + "".join("r" if numeric else "l" for numeric in table.numeric())
    caption = latex_text(" ".join([f"{table.title}.", *table.notes]))
    caption = f"\\caption{{{caption}}}\\label{{tab:{re.sub(r'[^A-Za-z0-9]', '-', table.name)}}}"
    rows = _latex_rows(table, stacked=len(table.columns) > 2)
    size = r"\footnotesize\setlength{\tabcolsep}{4pt}"
    if len(rows) <= _LINES_ON_A_PAGE:
        opening = [r"% Needs \usepackage{booktabs}.", r"\begin{table}", r"\centering", caption, r"\smallskip", size]
        head = [f"\\begin{{tabular}}{{{columns}}}", *_latex_headings(table)]
        closing = [r"\end{tabular}", r"\end{table}"]
    else:
        opening = [r"% Needs \usepackage{booktabs,longtable}.", r"\begingroup" + size]
        head = [f"\\begin{{longtable}}{{{columns}}}", caption + r" \\", *_latex_headings(table), r"\endfirsthead"]
        head += [*_latex_headings(table), r"\endhead"]
        closing = [r"\end{longtable}", r"\endgroup"]
    return "\n".join([*opening, *head, *rows, r"\bottomrule", *closing]) + "\n"
