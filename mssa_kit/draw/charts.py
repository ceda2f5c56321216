"""Charts, by matplotlib, in the colours of the other pictures."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from io import StringIO
from statistics import linear_regression

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from mssa_kit.draw.style import PALETTE
from mssa_kit.errors import KitError

Points = Mapping[int, float] | Sequence[tuple[float, float]]
LIGHT = {name: light for name, (light, _) in PALETTE.items()}
SERIES = (("def", "o"), ("use", "s"), ("phi", "^"), ("good", "D"), ("bad", "v"), ("edge", "P"))


class Chart:
    """`figure` is the matplotlib figure. The SVG follows the page's theme."""

    def __init__(self, description: str, panels: int = 1, size: tuple[float, float] = (3.3, 3.1)) -> None:
        self.description = description
        self.figure = Figure(
            figsize=(size[0] * max(1, panels), size[1]), layout="constrained", facecolor=LIGHT["paper"]
        )
        self.axes: list[Axes] = [self.figure.add_subplot(1, panels, n + 1) for n in range(panels)]
        for axes in self.axes:
            axes.set_facecolor("none")
            axes.spines[["top", "right"]].set_visible(False)
            axes.spines[["left", "bottom"]].set_color(LIGHT["line"])
            axes.tick_params(which="both", color=LIGHT["line"], labelcolor=LIGHT["dim"], labelsize=9)

    def label(self, axes: Axes, title: str, x: str, y: str) -> None:
        axes.set_title(title, color=LIGHT["ink"], fontsize=10, fontweight="bold", parse_math=False)
        axes.set_xlabel(x, color=LIGHT["dim"], fontsize=9, parse_math=False)
        axes.set_ylabel(y, color=LIGHT["dim"], fontsize=9, parse_math=False)

    def svg(self, standalone: bool = True) -> str:
        out = StringIO()
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mssa_kit"}):
            self.figure.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
        text = re.sub(
            r"<(style|metadata)\b.*?</\1>", "", out.getvalue()[out.getvalue().index("<svg") :], flags=re.S
        )
        names = {light: name for name, light in reversed(LIGHT.items())}
        text = re.sub(
            r"(fill|stroke): (#\w{6})", lambda m: f"{m[1]}: var(--mk-{names.get(m[2], 'ink')}, {m[2]})", text
        )
        if standalone:
            dark = ";".join(f"--mk-{name}:{colours[1]}" for name, colours in PALETTE.items())
            style = f"<style>@media (prefers-color-scheme:dark){{.mk-chart{{{dark}}}}}</style>"
            text = text.replace(">", f' class="mk-chart">{style}', 1)
        return re.sub(r"\n\s*", " ", text)

    def save(self, path: str | os.PathLike[str]) -> None:
        self.figure.savefig(path)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Chart: {self.description}>"


def exponent(points: Sequence[tuple[float, float]]) -> float:
    """The k for which y = c·xᵏ fits best."""
    if len({x for x, _ in points}) < 2:
        raise KitError("a line needs two points with different sizes, and with both numbers above 0")
    return linear_regression([math.log(x) for x, _ in points], [math.log(y) for _, y in points]).slope


class GrowthChart(Chart):
    exponents: dict[str, dict[str, float]]


def growth_chart(
    panels: Mapping[str, Mapping[str, Points]], x: str = "size", y: str = "work", lines: bool = True
) -> GrowthChart:
    """Log-log plots side by side: `panels[title][series]` is {x: y} or (x, y) pairs. Each gets a fitted exponent."""
    if not panels:
        raise KitError("there is nothing to chart")
    chart = GrowthChart(f"{y} against {x}", len(panels), (min(4.2, 11 / len(panels)), 3.2))
    chart.exponents = {}
    for axes, (title, series) in zip(chart.axes, panels.items(), strict=True):
        for number, (name, given) in enumerate(series.items()):
            points = sorted(
                (a, b) for a, b in (given.items() if isinstance(given, Mapping) else given) if min(a, b) > 0
            )
            fitted = chart.exponents.setdefault(title, {})[name] = round(exponent(points), 1)
            colour, marker = SERIES[number % len(SERIES)]
            xs, ys = zip(*points, strict=True)
            style = "-" if lines else "none"
            axes.loglog(
                xs, ys, marker=marker, ms=4, ls=style, color=LIGHT[colour], label=f"{name}: slope {fitted}"
            )
        if lines and axes is not chart.axes[0]:
            axes.sharey(chart.axes[0])
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
            axis.set_minor_formatter(NullFormatter())
        if lines:
            axes.set_xticks(xs)
        axes.grid(color=LIGHT["head"])
        for text in axes.legend(
            frameon=False, fontsize=9, labelcolor=LIGHT["ink"], loc="upper left"
        ).get_texts():
            text.set_parse_math(False)
        chart.label(axes, title, x, y if axes is chart.axes[0] else "")
    for axes in chart.axes:
        axes.autoscale()
    for axes in chart.axes[: 1 if lines else None]:
        low, high = axes.get_ylim()
        axes.set_ylim(low, high * (high / low) ** 0.2)  # room for the legend
    return chart
