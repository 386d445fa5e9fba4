"""The book's look: one colour for each thing, and no clutter."""

from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes

INK = "#222222"
MUTED = "#666666"
FAINT = "#E6E6E6"

COLORS = {
    # Kinds of agent, from Okabe and Ito's palette for colour-blind readers.
    "no memory": "#666666",
    "working memory": "#0072B2",
    "episodic memory": "#009E73",
    "both memories": "#D55E00",
    # Layers run from light to dark with depth, so that their order survives in grey.
    "none": "#666666",
    "ECin": "#C99700",
    "DG": "#DD6E42",
    "CA3": "#C23B73",
    "CA1": "#7B2E9E",
    "ECout": "#25207A",
    "CA1+ECout": "#00838F",
    # Groups of rats.
    "control": INK,
    "hippocampal lesion": "#B0457F",
    "simulated rats": "#3A9AD0",
}
SPARE = (INK, "#B0457F", "#3A9AD0", "#A06E00", "#8C6D31", "#7B2E9E", "#00838F", "#999999")
"""For whatever has no colour of its own."""

RC: dict[Any, Any] = {
    "figure.figsize": (6.4, 3.4),
    "figure.dpi": 110,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "text.color": INK,
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=SPARE),
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "lines.linewidth": 2,
    "legend.frameon": False,
}


def use_style() -> None:
    """Give every later matplotlib figure the book's style."""
    mpl.rcParams.update(RC)


def colors(names: Iterable[str]) -> dict[str, str]:
    """The book's colour for each distinct name, or else a spare one that none of them owns."""
    own = {name: COLORS.get(name) for name in names}
    spare = [color for color in SPARE if color not in own.values()]
    return {name: color or spare[i % len(spare)] for i, (name, color) in enumerate(own.items())}


def chance(ax: Axes, level: float = 0.5) -> None:
    """Draw chance as a dashed line."""
    ax.axhline(level, color=MUTED, linestyle=(0, (4, 3)), linewidth=1, zorder=0)
