"""The figures of a recognition run."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from facerec.report import charts
from facerec.report.charts import Chart, Panel, Series
from facerec.report.rate_tables import factors_of
from facerec.study.results import Run
from facerec.study.statistics.cells import Cell, Condition, Method, by_condition, grid, method_name, pick
from facerec.study.statistics.finding import best_remedies
from facerec.study.statistics.losses import NoiseSeries, causes
from facerec.study.statistics.rates import gallery_subjects, match_curve, rate_columns
from facerec.study.statistics.wording import described

RATE, NOISE = "Rank-1 rate (%)", "Eye noise (share of eye distance)"
PER_CENT = (0, 102)
_HIGHEST_RANK, _MOST_BARS = 20, 12
_CAUSES = {"total": ("both", 7), "misalignment": ("misalignment", 3), "missing information": ("occluder", 1)}
_REMEDY_STYLES = {"deocclusion": 1, "alignment": 3, "both": 4}


def run_charts(run: Run) -> list[Chart]:
    """The main figure, which shows the finding, and then the others that the run has the data for."""
    sweeps = Chart("sweeps", "The rate against each swept setting. Bands are 95% intervals.", _sweep_panels(run))
    if run.noise_series:
        found = [_loss_chart(run, run.noise_series[0]), sweeps]
    elif run.finding.focus.swept and sweeps.panels:
        found = [Chart("main", sweeps.caption, sweeps.panels)]
    else:
        found = [Chart("main", "The rate of each method. Lines are 95% intervals.", _bar_panels(run)), sweeps]
    return [chart for chart in [*found, _cmc_chart(run), _roc_chart(run)] if chart.panels]


def _rates(label: str, style: int, x: Sequence[Any], cells: Sequence[Cell]) -> Series:
    rates = rate_columns(np.array([cell.correct for cell in cells]), np.array([cell.trials for cell in cells]))
    return Series(label, style, x, *(rates[name].tolist() for name in ("rate", "low", "high")))


def _styles(run: Run) -> dict[Method, int]:
    return {method: style for style, method in enumerate(dict.fromkeys(cell.method for cell in run.cells))}


def _method_bars(run: Run, cells: Sequence[Cell]) -> list[Series]:
    factors, styles = factors_of(run), _styles(run)
    return [_rates(method_name(cell.method, factors), styles[cell.method], [0], [cell]) for cell in cells]


def _bars(title: str, bars: Sequence[Series]) -> list[Panel]:
    draw = partial(charts.draw_bars, x_label=RATE, limits=(0, 100))
    return [Panel(title, partial(draw, bars=bars[at : at + _MOST_BARS])) for at in range(0, len(bars), _MOST_BARS)]


def _bar_panels(run: Run) -> list[Panel]:
    cells = [
        cell for cell in run.cells if not cell.idle and bool(cell.condition.swept) == bool(run.finding.focus.swept)
    ]
    if len({cell.method for cell in cells}) == 1:
        return _bars(", ".join(cells[0].method[:3]), [_rates(str(cell.condition), 3, [0], [cell]) for cell in cells])
    rows = sorted(grid(cells).items(), key=lambda item: item[0] != run.finding.focus)
    return [panel for condition, row in rows for panel in _bars(str(condition), _method_bars(run, list(row.values())))]


def _loss_chart(run: Run, series: NoiseSeries) -> Chart:
    both = series.levels[series.main].both
    if len(series.levels) == 1:
        cells = [cell for cell in both.values() if not cell.idle]
        remedies = _bars("What helps occluded, misaligned probes", _method_bars(run, cells))
        panels = [*remedies * (len(cells) > 1), Panel("What causes the loss", partial(_draw_cause_bars, series))]
        return Chart("main", f"At eye noise {series.main:g}. Lines are 95% intervals.", panels)
    panels = [
        Panel("Occluded faces: what helps", partial(_draw_remedies, run, series)),
        Panel(f"With {described(series.base)}: what causes the loss", partial(_draw_causes, series)),
    ]
    caption = (
        "The rate on occluded probes with each kind of remedy, and the points lost against clean probes, as the "
        "probes' eyes are placed less and less exactly. Bands are 95% intervals."
    )
    return Chart("main", caption, panels)


def _draw_cause_bars(series: NoiseSeries, axes: Axes) -> None:
    parts = causes(*series.levels[series.main].under(series.base))
    styles = {"total": 0, "missing information": 1, "misalignment": 3, "interaction": 6}
    bars = [Series(name, style, [0], *([value] for value in parts[name][:3])) for name, style in styles.items()]
    charts.draw_bars(axes, bars, "Points lost")


def _draw_remedies(run: Run, series: NoiseSeries, axes: Axes) -> None:
    base, main = series.base, series.levels[series.main]
    own = {method: cell.rate for method, cell in main.both.items() if method[::3] == base[::3] and not cell.idle}
    named = [(base, described(base), 0)]
    named += [(method, f"{kind}\n({name})", _REMEDY_STYLES[kind]) for kind, name, method in best_remedies(base, own)]
    rows, curves = series.occluded_rows(), []
    for method, label, style in named:
        cells = {noise: cell for noise, row in rows.items() if (cell := pick(row, method))}
        curves.append(_rates(label, style, list(cells), list(cells.values())))
    charts.draw_curves(axes, curves, NOISE, RATE)
    axes.set_ylim(PER_CENT)
    _ticks_at(axes, list(rows))
    charts.name_at_ends(axes)


def _draw_causes(series: NoiseSeries, axes: Axes) -> None:
    cells = [quadruple.under(series.base) for quadruple in series.levels.values()]
    clean, occluded = cells[0][:2]
    parts, noise = [causes(*four) for four in [[clean, occluded, clean, occluded], *cells]], [0, *series.levels]
    parts[0]["misalignment"] = parts[0]["misalignment"]._replace(low=0, high=0)
    curves = [
        Series(label, style, noise, *zip(*(part[name][:3] for part in parts), strict=True))
        for name, (label, style) in _CAUSES.items()
    ]
    charts.draw_curves(axes, curves, NOISE, "Points lost")
    _ticks_at(axes, noise)
    charts.name_at_ends(axes)
    if 0 < (crossover := series.crossover()[0]) < np.inf:
        axes.axvline(crossover, color=charts.GREY, linewidth=0.8)
        side = "left" if crossover < 0.6 * noise[-1] else "right"
        text = f" crossover at {crossover:.2g} "
        axes.text(crossover, 0.02, text, transform=axes.get_xaxis_transform(), ha=side, va="bottom", size=9)


def _ticks_at(axes: Axes, x: Sequence[float]) -> None:
    """Put ticks at as many of the values of x as have room."""
    ticks = [x[0]]
    for value in x[1:]:
        if value - ticks[-1] >= (x[-1] - x[0]) / 6.5:
            ticks.append(value)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])


def _curve_panels(title: str, curves: Sequence[Series], draw: Callable[..., None]) -> list[Panel]:
    """As many panels as keep the curves' styles apart. What the curves of one of several share goes in its title."""
    groups: dict[int, list[Series]] = {}
    for curve in curves:
        groups.setdefault(curve.style // charts.MOST_SERIES, []).append(curve)
    panels = []
    for group in groups.values():
        factors = zip(*(curve.label.split(", ")[:-1] for curve in group), strict=True) if len(groups) > 1 else []
        shared = ", ".join(levels[0] for levels in takewhile(lambda levels: len(set(levels)) == 1, factors))
        named = [curve._replace(label=curve.label.removeprefix(f"{shared}, ")) for curve in group]
        panels.append(Panel(f"{title}; {shared}" if shared else title, partial(draw, curves=named)))
    return panels


def _sweep_panels(run: Run) -> list[Panel]:
    """A panel for each experiment and swept setting, at each value of its other swept settings."""
    sweeps: dict[tuple[Condition, str], dict[Method, dict[Any, Cell]]] = {}
    for cell in run.cells:
        for setting, value in cell.condition.swept:
            rest = cell.condition._replace(swept=tuple(pair for pair in cell.condition.swept if pair[0] != setting))
            sweeps.setdefault((rest, setting), {}).setdefault(cell.method, {})[value] = cell
    factors, styles, panels = factors_of(run), _styles(run), []
    for (rest, setting), methods in sweeps.items():
        curves = []
        for method, cells in methods.items():
            numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in cells)
            values = sorted(cells) if numeric else list(cells)
            x = values if numeric else [charts.legible(str(value), max(4, 40 // len(values))) for value in values]
            if len(cells) > 1 and not all(cell.idle for cell in cells.values()):
                curves.append(_rates(method_name(method, factors), styles[method], x, [cells[at] for at in values]))
        panels += _curve_panels(str(rest), curves, partial(_draw_sweep, setting=setting))
    return panels


def _draw_sweep(axes: Axes, curves: Sequence[Series], setting: str) -> None:
    x = curves[0].x
    if isinstance(x[0], str):
        charts.draw_curves(axes, [curve._replace(x=range(len(x))) for curve in curves], setting, RATE)
        axes.set_xticks(range(len(x)), x, size=9)
    else:
        charts.draw_curves(axes, curves, NOISE if setting == "eye_noise" else setting, RATE)
        _ticks_at(axes, x)
    axes.set_ylim(PER_CENT)
    charts.add_legend(axes)


def _focus_cells(run: Run) -> list[Cell]:
    return [cell for cell in run.cells if cell.condition == run.finding.focus and not cell.idle]


def _cmc_chart(run: Run) -> Chart:
    factors, styles, curves = factors_of(run), _styles(run), []
    for cell in _focus_cells(run):
        curve = match_curve(cell, np.arange(1, min(gallery_subjects(cell), _HIGHEST_RANK) + 1))
        curves.append(Series(method_name(cell.method, factors), styles[cell.method], *map(list, curve.values())))
    caption = "Cumulative match characteristic: the probes whose subject is within each rank, with 95% bands."
    return Chart("cmc", caption, _curve_panels(f"CMC: {run.finding.focus}", curves, _draw_cmc))


def _draw_cmc(axes: Axes, curves: Sequence[Series]) -> None:
    charts.draw_curves(axes, curves, "Rank", "Rate (%)")
    ranks = list(curves[0].x)
    axes.set(ylim=PER_CENT, xticks=ranks if len(ranks) <= 10 else [1, *ranks[4::5]])
    charts.add_legend(axes)


def _roc_chart(run: Run) -> Chart:
    focus, factors, styles = run.finding.focus, factors_of(run), _styles(run)
    points = by_condition(run.roc[run.roc["experiment"] == focus.experiment], run.swept) if run.scores else {}
    curves = []
    for method in (cell.method for cell in _focus_cells(run)):
        own = [(row["far"], row["tar"]) for row in points.get(focus, []) if row["method"] == method]
        if len(own) > 1:
            curves.append(Series(method_name(method, factors), styles[method], *zip(*own, strict=True)))
    caption = "Receiver operating characteristic, down to the least false accept rate that the scores support."
    return Chart("roc", caption, _curve_panels(f"ROC: {focus}", curves, _draw_roc))


def _draw_roc(axes: Axes, curves: Sequence[Series]) -> None:
    charts.draw_curves(axes, curves, "False accept rate (%)", "True accept rate (%)")
    ticks = [tick for tick in (0.001, 0.01, 0.1, 1, 10, 100) if tick >= min(curve.x[0] for curve in curves)]
    axes.set(xscale="log", ylim=PER_CENT)
    axes.minorticks_off()
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    charts.add_legend(axes)
