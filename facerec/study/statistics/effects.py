"""What alignment, knowing the mask and filling it in each add, apart and together."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from facerec.study.statistics.cells import KEYS, Cell, Method, baseline, grid, pick
from facerec.study.statistics.contrasts import contrast, corrected, family


class Comparison(NamedTuple):
    """An effect as the methods whose rates it adds and subtracts."""

    effect: str
    plus: list[Method]
    minus: list[Method]
    change: str


def effects(cells: list[Cell], swept: list[str]) -> pd.DataFrame:
    """One row for each effect. Its keys name the cell that has the remedy; ``change`` says what it is compared with."""
    rows = []
    deoccluders = [cell.method.deocclusion for cell in cells if cell.method.deocclusion not in ("none", "ignore")]
    for row in grid(cell for cell in cells if not cell.idle).values():
        for method, cell in row.items():
            for effect, plus, minus, change in _comparisons(method, list(row), deoccluders):
                sides = [[found for each in side if (found := pick(row, each))] for side in (plus, minus)]
                if len(sides[0]) == len(plus) and len(sides[1]) == len(minus):
                    about = {"effect": effect, "change": change, "family": family(cell)}
                    rows.append(cell.keys | about | contrast(*sides)._asdict())
    return corrected(rows, [*KEYS, *swept, "effect", "change"])


def _comparisons(method: Method, methods: list[Method], deoccluders: list[str]) -> Iterator[Comparison]:
    base = baseline(methods, method)
    realigned = method.alignment != base.alignment
    if realigned and method.deocclusion == base.deocclusion:
        yield Comparison("alignment", [method], [base], f"{base.alignment} → {method.alignment}")
    for effect, before in _deocclusion_steps(method):
        change = f"{before.deocclusion} → {method.deocclusion}"
        yield Comparison(effect, [method], [before], change)
        if realigned and (effect != "deocclusion" or method._replace(deocclusion="ignore") not in methods):
            after, neither = method._replace(alignment=base.alignment), before._replace(alignment=base.alignment)
            change = f"{base.alignment} → {method.alignment} × {change}"
            yield Comparison(f"alignment × {effect}", [method, neither], [before, after], change)
    if realigned and method.deocclusion != "none":
        alone = method._replace(deocclusion="none"), method._replace(alignment=base.alignment)
        change = f"{method.deocclusion} alone → {method.alignment} alone"
        yield Comparison("alignment − deocclusion", [alone[0]], [alone[1]], change)
    firsts = [("recognizer", "recognizer", methods[0].recognizer), ("mask source", "mask", methods[0].mask)]
    if method.deocclusion in deoccluders:
        firsts.append(("deoccluder", "deocclusion", deoccluders[0]))
    for effect, factor, first in firsts:
        if (own := getattr(method, factor)) != first:
            yield Comparison(effect, [method], [method._replace(**{factor: first})], f"{first} → {own}")


def _deocclusion_steps(method: Method) -> Iterator[tuple[str, Method]]:
    if method.deocclusion == "ignore":
        yield "mask", method._replace(deocclusion="none")
    elif method.deocclusion != "none":
        yield "fill", method._replace(deocclusion="ignore")
        yield "deocclusion", method._replace(deocclusion="none")
