"""What a run shows, in plain sentences. They claim a difference only where the statistics call it clear."""

from collections.abc import Iterator, Mapping
from math import isinf
from typing import Any, NamedTuple

import pandas as pd

from facerec.study.statistics.cells import (
    Cell,
    Condition,
    Grid,
    Method,
    baseline,
    by_condition,
    grid,
    method_name,
    varied,
)
from facerec.study.statistics.focus import elsewhere, hardest_workable, plain_cell
from facerec.study.statistics.losses import NoiseSeries
from facerec.study.statistics.wording import amount, counted, described, listed

Rows = list[dict[str, Any]]
VERDICT = "alignment − deocclusion"


class Finding(NamedTuple):
    """A headline, the sentences behind it, and the condition that they dwell on."""

    headline: str
    sentences: list[str]
    focus: Condition

    def __str__(self) -> str:
        return " ".join([self.headline, *self.sentences])


def find(
    cells: list[Cell], all_series: list[NoiseSeries], effects: pd.DataFrame, losses: pd.DataFrame, swept: list[str]
) -> Finding:
    """The finding for the first recognizer and source of masks, under the first split loss or else a hard condition."""
    methods = list(dict.fromkeys(cell.method for cell in cells))
    series = all_series[0] if all_series else None
    base = series.base if series else baseline(methods, methods[0])
    own = by_condition(effects[(effects["recognizer"] == base.recognizer) & (effects["mask"] == base.mask)], swept)
    every, others = by_condition(effects, swept), []
    if series:
        focus = series.levels[series.main].under(base)[-1].condition
        parts = [row for row in by_condition(losses, swept)[focus] if _shares_factors(row["method"], base)]
        headline = _verdict({focus: own.get(focus, [])}, f" at eye noise {series.main:g}") or _cause(series, parts)
        sentences = [*_rates_with_remedies(series, own), *_causes(series, parts), *_crossover(series)]
        sentences += _remedies(base, parts)
    else:
        everywhere = own or every
        shown = {condition: rows for condition, rows in everywhere.items() if not condition.swept} or everywhere
        candidates = _candidates([cell for cell in cells if not own or _shares_factors(cell.method, base)], shown)
        focus = hardest_workable(candidates, base)
        others = list(elsewhere(candidates, base, focus))
        headline = _verdict(shown, "") or _main_effect(shown) or _range(cells)
        sentences = [*_rates(grid(cells)[focus], base, "probe", f"in {focus}")]
        sentences += _said(
            "With no deocclusion, " if base.deocclusion == "none" else f"With {base.deocclusion}, ",
            [row for row in own.get(focus, []) if row["effect"] == "alignment"],
        )
    sentences += _masks_and_fills(own.get(focus, [])) + _deoccluders(own.get(focus, []))
    sentences += [*_scope(grid(cells)[focus], base), *_recognizers(every.get(focus, []), base), *others]
    return Finding(headline, _explain_first_interval(sentences), focus)


def _explain_first_interval(sentences: list[str]) -> list[str]:
    return "\0".join(sentences).replace(" points (", " points (95% interval ", 1).split("\0")


def _shares_factors(method: Method, base: Method) -> bool:
    return (method.recognizer, method.mask) == (base.recognizer, base.mask)


def _candidates(cells: list[Cell], effects: Mapping[Condition, Rows]) -> Grid:
    """The conditions with the most effects to tell of."""
    most = max(map(len, effects.values()), default=0)
    return grid(cell for cell in cells if len(effects.get(cell.condition, [])) == most)


def _direction(rows: Rows) -> int:
    """1 if all of these differences are clearly positive, −1 if clearly negative, and else 0."""
    signs = {(1 if row["points"] > 0 else -1) * row["clear"] for row in rows}
    return signs.pop() if len(signs) == 1 else 0


def _better_remedy(effects: Rows) -> int | None:
    """1 if the best change of alignment alone is clearly ahead of the best deocclusion alone, −1 if behind, else 0."""
    rows = sorted((row for row in effects if row["effect"] == VERDICT), key=lambda row: -row["points"])
    if not rows:
        return None
    against_best = {row["alignment"]: row for row in rows}
    direction = _direction([max(against_best.values(), key=lambda row: row["points"])])
    return direction * _helps(effects, direction)


def _verdict(effects: Mapping[Condition, Rows], where: str) -> str:
    directions = {condition: sign for condition, rows in effects.items() if (sign := _better_remedy(rows)) is not None}
    more, less = ([condition for condition, sign in directions.items() if sign == side] for side in (1, -1))
    if more and less:
        return f"Alignment matters more than deocclusion in {listed(more)}, and less in {listed(less)}."
    if more or less:
        claim = "Alignment matters more than deocclusion" if more else "Deocclusion matters more than alignment"
        return f"{claim}{where or ' in ' + listed(more or less)}."
    return f"Neither alignment nor deocclusion clearly matters more{where}." if directions else ""


def _helps(rows: Rows, direction: int) -> bool:
    """Whether the winner gains anything, and is not ahead only because the other remedy does harm."""
    kinds = ("alignment",) if direction > 0 else ("mask", "deocclusion")
    return any(row["points"] > 0 for row in rows if row["effect"] in kinds)


def _cause(series: NoiseSeries, parts: Rows) -> str:
    claims = {
        1: "Misalignment costs more than the occluder",
        -1: "The occluder costs more than misalignment",
        0: "Neither misalignment nor the occluder clearly costs more",
    }
    direction = _direction([row for row in parts if row["part"] == "misalignment − missing information"])
    return f"{claims[direction]} at eye noise {series.main:g}."


def _main_effect(effects: Mapping[Condition, Rows]) -> str:
    """The best change of the first factor that the run varies, and where it clearly helps or harms."""
    if not effects:
        return ""
    start = next(iter(effects.values()))[0]["change"].partition(" → ")[0]
    changes: dict[str, dict[Condition, dict[str, Any]]] = {}
    for condition, rows in effects.items():
        for row in rows:
            if row["change"].startswith(f"{start} → ") and "×" not in row["effect"]:
                changes.setdefault(row["change"], {}).setdefault(condition, row)
    change = max(changes, key=lambda change: sum(row["points"] for row in changes[change].values()))
    directions = {condition: _direction([row]) for condition, row in changes[change].items()}
    among = f", the best{' on average' * (len(effects) > 1)} of {len(changes)} alternatives," * (len(changes) > 1)
    claims = [
        f"{verb} the rate in {listed(conditions)}"
        for verb, side in (("raises", 1), ("lowers", -1))
        if (conditions := [condition for condition, sign in directions.items() if sign == side])
    ]
    return f"Going from {change.replace('→', 'to')}{among} {', and '.join(claims) or 'makes no clear difference'}."


def _range(cells: list[Cell]) -> str:
    worst, best = min(cells, key=lambda cell: cell.rate), max(cells, key=lambda cell: cell.rate)
    if worst.rate == best.rate:
        conditions = listed(list(dict.fromkeys(cell.condition for cell in cells)))
        return f"{best.rate:.1f}% of the probes are recognized in {conditions}."
    return f"The rate runs from {worst.rate:.1f}% in {worst.condition} to {best.rate:.1f}% in {best.condition}."


def _rates_with_remedies(series: NoiseSeries, effects: Mapping[Condition, Rows]) -> Iterator[str]:
    """The rates under the main level of noise, and whether the verdict holds under the others."""
    rows = series.occluded_rows()
    signs = {noise: _better_remedy(effects.get(next(iter(row.values())).condition, [])) for noise, row in rows.items()}
    if signs[series.main] is None:
        return
    yield from _rates(rows[series.main], series.base, "occluded face", "with misplaced eyes")
    names = {
        1: "alignment is the better remedy",
        -1: "deocclusion is the better remedy",
        0: "neither is clearly better",
    }
    claims = [
        f"{name} at eye noise {listed(levels, 6)}"
        for side, name in names.items()
        if (levels := [f"{noise:g}" for noise, sign in signs.items() if sign == side])
    ]
    yield f"{'; '.join(claims)}.".capitalize()


def _causes(series: NoiseSeries, parts: Rows) -> Iterator[str]:
    clean, _, _, both = series.levels[series.main].under(series.base)
    part = {row["part"]: row for row in parts}
    yield (
        f"With {described(series.base)}, the rate goes from {clean.rate:.1f}% on clean probes to {both.rate:.1f}%. "
        f"Misalignment costs {amount(part['misalignment'], ' points')}, missing information "
        f"{amount(part['missing information'])} and their interaction {amount(part['interaction'])}."
    )


def best_remedies(base: Method, gains: Mapping[Method, float]) -> list[tuple[str, str, Method]]:
    """The best change of alignment alone, of deocclusion alone, and of both, each with its kind and its name."""
    best: dict[tuple[bool, bool], Method] = {}
    for method in sorted(gains, key=lambda method: -gains[method]):
        best.setdefault((method.alignment != base.alignment, method.deocclusion != base.deocclusion), method)
    kinds = {(True, False): "alignment", (False, True): "deocclusion", (True, True): "both"}
    return [(kind, described(best[changes]), best[changes]) for changes, kind in kinds.items() if changes in best]


def _remedies(base: Method, parts: Rows) -> Iterator[str]:
    won = {row["method"]: row for row in parts if row["part"] == "won back"}
    if remedies := best_remedies(base, {method: row["points"] for method, row in won.items()}):
        (_, name, method), *others = remedies
        claims = [f"{name} wins back {amount(won[method], ' points')}"]
        claims += [f"{name} {amount(won[method])}" for _, name, method in others]
        yield f"Against clean probes under the same alignment, {listed(claims)}."


def _crossover(series: NoiseSeries) -> Iterator[str]:
    if len(series.levels) < 2:
        return
    (noise, low, high), top = series.crossover(), max(series.levels)
    if isinf(noise):
        yield f"At the highest eye noise tried, {top:g}, misalignment still costs no more than the occluder."
    elif noise == 0:
        yield "The occluder alone does not lower the rate, so there is no crossover."
    else:
        upper = f"over {top:g}" if isinf(high) else f"{high:.2g}"
        yield (
            f"Misalignment costs more than the occluder once the eye noise exceeds {noise:.2g} "
            f"({low:.2g} to {upper}) of the eye distance."
        )


def _rates(row: Mapping[Method, Cell], base: Method, noun: str, where: str) -> Iterator[str]:
    plain = plain_cell(row, base)
    own = {method: cell.rate for method, cell in row.items() if _shares_factors(method, base) and not cell.idle}
    unaided = (base.alignment, base.deocclusion) == ("fixed", "none")
    claims = [f"{plain.rate:.1f}% are recognized with {described(plain.method)}"]
    for kind, name, method in best_remedies(base, own):
        claims.append(f"{own[method]:.1f}% with {f'{kind} ({name})' if unaided else name}")
    yield f"Of {counted(plain, noun)} {where}, {listed(claims)}."


def _said(opening: str, rows: Rows) -> list[str]:
    """One sentence on some effects, or none."""
    subjects = {
        "alignment": "{alignment}",
        "mask": "knowing the mask (ignore)",
        "fill": "filling it in ({deocclusion})",
        "deocclusion": "{deocclusion}",
        "deoccluder": "{deocclusion}",
        "recognizer": "{recognizer}",
    }
    claims, none_clear = [], len(rows) == 2 and not any(row["clear"] for row in rows)
    for row in rows:
        verb = "adds" if row["points"] > 0 else "changes the rate by"
        doubt = "" if row["clear"] or none_clear else ", which is no clear difference"
        claims.append(f"{subjects[row['effect']].format(**row)} {verb} {amount(row, ' points')}{doubt}")
    return [f"{opening}{'; '.join(claims)}.{' Neither is a clear difference.' * none_clear}"] if claims else []


def _under_one_alignment(rows: Rows) -> tuple[str, Rows]:
    """The effects under the run's first alignment besides fixed, best first, and the words that say which it is."""
    alignment = next((row["alignment"] for row in rows if row["alignment"] != "fixed"), "fixed")
    ranked = sorted((row for row in rows if row["alignment"] == alignment), key=lambda row: row["points"])
    return f"With {alignment.replace('fixed', 'fixed eyes')}", ranked[::-1]


def _masks_and_fills(effects: Rows) -> list[str]:
    """The mask's part and the best fill's."""
    rows = [row for row in effects if row["effect"] in ("mask", "fill")]
    opening, ranked = _under_one_alignment(rows or [row for row in effects if row["effect"] == "deocclusion"])
    best = {row["effect"]: row for row in reversed(ranked)}
    return _said(f"{opening}, ", [best[kind] for kind in ("mask", "fill", "deocclusion") if kind in best])


def _against_first(opening: str, rows: Rows) -> list[str]:
    first = rows and rows[0]["change"].partition(" → ")[0]
    return _said(f"{opening}, and against {first}, ", rows)


def _deoccluders(effects: Rows) -> list[str]:
    return _against_first(*_under_one_alignment([row for row in effects if row["effect"] == "deoccluder"]))


def _recognizers(effects: Rows, base: Method) -> list[str]:
    rows = [row for row in effects if row["effect"] == "recognizer" and row["method"][1:] == base[1:]]
    return _against_first(f"With {described(base)}", sorted(rows, key=lambda row: -row["points"]))


def _scope(row: Mapping[Method, Cell], base: Method) -> Iterator[str]:
    factors = varied(row)
    held = [f"{factor} {getattr(base, factor)}" for factor in ("recognizer", "mask") if factor in factors]
    if held:
        best = max(row.values(), key=lambda cell: cell.rate)
        yield (
            f"That is for {listed(held)}. The highest rate in {best.condition} is {best.rate:.1f}%, "
            f"by {method_name(best.method, factors)}."
        )
