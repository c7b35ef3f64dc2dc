"""The headline chart: each peer's time as a multiple of bagstack's."""

from contextlib import suppress
from pathlib import Path

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from peerbench.harness.implementation import (
    BAGSTACK,
    ONEDAL,
    ONNX,
    RANGER,
    SCIKIT_LEARN,
    SMARTCORE,
    TL2CGEN,
    YGGDRASIL,
)
from peerbench.harness.protocol import Results
from peerbench.reporting.markdown import format_duration, measure_seconds

BASELINE_COLOR = "#24292f"
GRID_COLOR = "#e4e7eb"
TITLES = {"fit": "Fit", "predict": "Predict a batch"}
# linfa is omitted, since it samples features per tree rather than per split.
MARKER_STYLES = [
    (ONEDAL, "o", "#0072b2"),
    (SCIKIT_LEARN, "s", "#e69f00"),
    (YGGDRASIL, "^", "#009e73"),
    (RANGER, "D", "#cc79a7"),
    (SMARTCORE, "v", "#56b4e9"),
    (ONNX, "P", "#6e7781"),
    (TL2CGEN, "X", "#d55e00"),
]


def draw_chart(results: Results, path: Path) -> None:
    figure = Figure(figsize=(10, 1.4 + 0.33 * len(results)), layout="constrained")
    panels = figure.subplots(1, len(TITLES), sharey=True, gridspec_kw={"wspace": 0.06})
    legend: dict[str, Artist] = {}
    for panel, step in zip(panels, TITLES, strict=True):
        legend |= plot_ratios(panel, results, step)
        style_axes(panel, TITLES[step])
    panels[0].set_yticks(range(len(results)), list(results))
    panels[0].set_ylim(len(results) - 0.5, -0.5)
    figure.legend(
        legend.values(),
        legend,
        loc="outside upper center",
        ncols=len(legend),
        frameon=False,
        handlelength=1,
        handletextpad=0.4,
        columnspacing=1.2,
    )
    path.parent.mkdir(exist_ok=True)
    with rc_context({"svg.hashsalt": "bagstack"}):
        figure.savefig(path, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))


def plot_ratios(panel: Axes, results: Results, step: str) -> dict[str, Artist]:
    """Returns a legend handle for each implementation that has a result."""
    handles: dict[str, Artist] = {
        BAGSTACK.name: panel.axvline(1, color=BASELINE_COLOR, linewidth=2)
    }
    margin_transform = panel.get_yaxis_transform()
    panel.text(1.02, 1.03, BAGSTACK.name, transform=panel.transAxes, fontsize=9)
    for row_index, records in enumerate(results.values()):
        with suppress(KeyError):
            bagstack_seconds = measure_seconds(BAGSTACK, step)(records)
            panel.text(
                1.02,
                row_index,
                format_duration(bagstack_seconds),
                transform=margin_transform,
                va="center",
                fontsize=9,
            )
            for peer, marker, color in MARKER_STYLES:
                with suppress(KeyError):
                    ratio = measure_seconds(peer, step)(records) / bagstack_seconds
                    [handles[peer.name]] = panel.plot(ratio, row_index, marker, color=color)
    return handles


def style_axes(panel: Axes, title: str) -> None:
    panel.set_xscale("log")
    left, right = panel.get_xlim()
    ticks = LogLocator(subs=(1, 2, 5) if right / left < 200 else (1, 3)).tick_values(left, right)
    panel.set_xticks([tick for tick in ticks if left <= tick <= right])
    panel.xaxis.set_major_formatter("{x:,g}×")
    panel.minorticks_off()
    panel.set_title(title, loc="left", fontweight="bold")
    panel.set_xlabel("time as a multiple of bagstack's")
    panel.grid(color=GRID_COLOR)
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
