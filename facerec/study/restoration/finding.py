"""What a restoration run shows, in a headline and a few sentences."""

from collections.abc import Iterable, Iterator
from math import isnan
from typing import TYPE_CHECKING, NamedTuple

from facerec.study.restoration.errors import paired_ratio

if TYPE_CHECKING:
    from facerec.study.restoration.results import RestorationRun


class Finding(NamedTuple):
    """A sentence for each experiment comes first."""

    headline: str
    sentences: list[str]


def find(run: "RestorationRun") -> Finding:
    """Say which method is best, and claim a lead only where its paired interval excludes a tie."""
    ranked = {
        str(name): own.sort_values("occluded_mse", kind="stable")["deocclusion"].tolist()
        for name, own in run.summary.groupby("experiment", sort=False)
    }
    overall = run.summary.groupby("deocclusion", sort=False)["occluded_mse"].mean().idxmin()
    sentences = [_of_experiment(run, name, order) for name, order in ranked.items()]
    sentences += [*_of_unoccluded(run), *_of_fill(run), *_of_place(run, str(overall))]
    return Finding(_headline(run, ranked), sentences)


def _headline(run: "RestorationRun", ranked: dict[str, list[str]]) -> str:
    winners = list(dict.fromkeys(order[0] for order in ranked.values()))
    if len(run.methods) == 1:
        return (
            f"{winners[0]} restores the occluded part with an RMSE of {_span(run.summary['occluded_rmse'], 1)} levels"
        )
    if len(winners) > 1:
        return f"No method restores every set best: {' and '.join(winners)} each lead on some"
    (best,) = winners
    if not all(paired_ratio(run.restorations, name, *order[:2])[2] < 1 for name, order in ranked.items()):
        return f"{best} has the least error on the occluded part, but is not clearly ahead on every set"
    claim = f"{best} restores the occluded part best on average"
    if best == run.reference:
        return claim
    ratios = run.summary.loc[run.summary["deocclusion"] == best, "ratio"]
    return f"{claim}, with {_span(ratios, 2)} of {run.reference}'s mean squared error"


def _span(values: Iterable[float], digits: int) -> str:
    return " to ".join(dict.fromkeys(f"{value:.{digits}f}" for value in (min(values), max(values))))


def _of_experiment(run: "RestorationRun", name: str, order: list[str]) -> str:
    best = run.summary.set_index(["experiment", "deocclusion"]).loc[name, order[0]]
    text = f"On {name}, {order[0]} has an occluded MSE of {best['occluded_mse']:.0f} (RMSE {best['occluded_rmse']:.1f})"
    if len(order) == 1:
        return f"{text}."
    ratio, low, high = paired_ratio(run.restorations, name, *order[:2])
    interval = "" if isnan(low) else f" [{low:.2f}, {high:.2f}]"
    return f"{text}: {ratio:.2f}{interval} of that of the next best, {order[1]}."


def _of_unoccluded(run: "RestorationRun") -> Iterator[str]:
    errors = run.summary.groupby("deocclusion", sort=False)["unoccluded_mse"].mean() ** 0.5
    if kept := errors.index[errors == 0].tolist():
        yield f"The unoccluded part comes back unchanged from {', '.join(kept)}."
    if changed := [f"{name} ({error:.1f})" for name, error in errors[errors > 0].sort_values().items()]:
        yield f"The unoccluded part is changed, with this RMSE, by {', '.join(changed)}."


def _of_fill(run: "RestorationRun") -> Iterator[str]:
    if len(run.record["series"].get("fill", ())) < 2:
        return
    for method, about in run.record["methods"].items():
        if not about["takes_mask"]:
            yield f"{method} takes no mask, and by the occluder's fill its RMSE {_extremes(run, method, 'fill')}."


def _of_place(run: "RestorationRun", method: str) -> Iterator[str]:
    if len(run.record["series"].get("place", ())) > 1:
        yield f"By the occluder's place, the RMSE of {method} {_extremes(run, method, 'place')}."


def _extremes(run: "RestorationRun", method: str, key: str) -> str:
    """Over the mean of the experiments."""
    values = run.record["series"][key]
    own = run.errors[(run.errors["deocclusion"] == method) & run.errors["condition"].isin(values)]
    errors = own.groupby("condition", sort=False)["occluded_mse"].mean() ** 0.5
    least, most = (f"{errors[name]:.1f} at {values[name]}" for name in (errors.idxmin(), errors.idxmax()))
    return f"runs from {least} to {most}"
