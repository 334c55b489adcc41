"""The condition that a finding dwells on. It is chosen by rates alone, never by which differences are clear."""

from collections.abc import Iterator, Mapping

from facerec.study.statistics.cells import Cell, Condition, Grid, Method, method_name, varied
from facerec.study.statistics.wording import listed

_MOST_OTHERS = 6


def hardest_workable(rows: Grid, base: Method) -> Condition:
    """The condition with the lowest plain rate, among those in which some method keeps half of the best rate."""
    best = {condition: max(cell.rate for cell in row.values()) for condition, row in rows.items()}
    least = max(best.values()) / 2
    return min((each for each in rows if best[each] >= least), key=lambda each: plain_cell(rows[each], base).rate)


def plain_cell(row: Mapping[Method, Cell], base: Method) -> Cell:
    """The cell that remedies are measured from."""
    return row.get(base) or next(iter(row.values()))


def elsewhere(rows: Grid, base: Method, focus: Condition) -> Iterator[str]:
    """In a sweep, or where a harder condition was passed over: why this focus, and how the others come out."""
    plain = {condition: plain_cell(row, base) for condition, row in rows.items()}
    others = sorted((each for each in rows if each != focus), key=lambda each: -plain[each].rate)
    passed_over = any(plain[each].rate < plain[focus].rate for each in others)
    if not (passed_over or (others and focus.swept)):
        return
    best = max(rows[focus].values(), key=lambda cell: (cell is not plain[focus] and not cell.idle, cell.rate))
    methods = list(dict.fromkeys([plain[focus].method, best.method]))
    claims = [
        " and ".join(f"{rows[each][method].rate:.1f}%" for method in methods) + f" in {each}"
        for each in others
        if all(method in rows[each] for method in methods)
    ]
    if len(claims) > _MOST_OTHERS:
        claims[2:-2] = [f"{len(claims) - 4} more conditions lie between"]
    names = listed([f"with {method_name(method, varied(methods))}" for method in methods])
    why = " in which some method keeps half of the best rate" * passed_over
    what = f"the rates {names} are" if len(methods) > 1 else "the rate is"
    yield f"The hardest condition{why} is {focus}. Elsewhere {what} {'; '.join(claims)}."
