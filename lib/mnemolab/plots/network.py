"""Pictures of the hippocampal network, and of the patterns that go in and come out."""

from collections.abc import Collection, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from numpy.typing import ArrayLike

from mnemolab import _checks
from mnemolab.plots import canvas
from mnemolab.plots.style import COLORS, FAINT, INK, MUTED

STAGES = ("input", "ECin", "DG", "CA3", "CA1", "ECout", "output")


def draw_network(
    sizes: Mapping[str, int],
    modulated: Collection[str] = (),
    ax: Axes | None = None,
    *,
    monosynaptic: bool = False,
) -> Axes:
    """Draw the layers from left to right, and the context's arrows into the ``modulated`` ones.

    ``sizes`` gives the units of input, ECin, DG, CA3, CA1, ECout and output, as ``Network.sizes``
    does. A layer's height grows with the square root of its size. It suits axes of 6 x 2.6 inches.
    """
    sizes = _checks.mapping("sizes", sizes)
    modulated = _checks.listing("modulated", modulated, 0, len(STAGES) - 2)
    units = np.array([_checks.integer(f"sizes[{s!r}]", sizes.get(s), 1) for s in STAGES])
    targets = {STAGES.index(_checks.one_of("modulated", s, STAGES[1:-1])) for s in modulated}
    monosynaptic = _checks.flag("monosynaptic", monosynaptic)
    ax, half = canvas.axes(ax, (6.4, 2.8)), 0.7 * np.sqrt(units / units.max())

    def arrow(start: tuple, end: tuple, color: str, path: str = "arc3", width: float = 1.4) -> None:
        look = {"arrowstyle": "-|>", "mutation_scale": 11, "color": color, "linewidth": width}
        ax.add_patch(FancyArrowPatch(start, end, connectionstyle=path, **look))  # type: ignore[arg-type]

    def box(x: float, y: float, width: float, height: float, color: str) -> None:
        style = f"round,pad=0,rounding_size={min(0.07, height / 2)}"
        ax.add_patch(FancyBboxPatch((x, y), width, height, style, color=color, linewidth=0))

    floor = -1.18 if monosynaptic else -0.9
    ax.fill_between(range(len(STAGES)), -0.9 * half, 0.9 * half, color=FAINT, alpha=0.6, lw=0)
    for x, stage in enumerate(STAGES):
        color = COLORS.get(stage, "#999999")
        box(x - 0.14, -half[x], 0.28, 2 * half[x], color)
        ax.text(x, floor, stage, ha="center", va="center", weight="bold", fontsize=10)
        ax.text(x, floor - 0.22, f"{units[x]:,}", ha="center", va="center", color=MUTED, size=9)
        if x:
            arrow((x - 0.75, 0), (x - 0.25, 0), MUTED)
        if x in targets:
            arrow((x, 1.04), (x, half[x]), color, width=2.2)
    arrow((3.16, 0.05 - half[3]), (2.84, 0.05 - half[3]), COLORS["CA3"], "arc3,rad=-2")
    if monosynaptic:
        ax.plot([1, 1, 4, 4], [-half[1], -0.88, -0.88, -0.84], color=MUTED, linewidth=1.4)
        arrow((4, -0.88), (4, -half[4]), MUTED)
    if targets:
        left, right = min(targets) - 0.55, max(targets) + 0.55
        box(left, 1.02, right - left, 0.3, INK)
        ax.text((left + right) / 2, 1.17, "context", ha="center", va="center", color="w", size=10)
    ax.set(xlim=(-0.45, 6.45), ylim=(floor - 0.36, 1.36 if targets else 0.76))
    ax.set_axis_off()
    return ax


def draw_slots(values: ArrayLike, ax: Axes | None = None, *, color: str = INK) -> Axes:
    """Draw each row of ``values`` as a row of 6 x 4 pictures, 24 values to each: 1 is ``color``.

    The picture in row ``r`` and column ``c`` is centred on (c, r), so ticks can label it.
    """
    rows = np.atleast_2d(_checks.array("values", values))
    if rows.ndim != 2 or rows.shape[1] % 24 or not 0 < rows.size <= 24_000:
        raise ValueError(f"values must hold 1 to 1,000 slots of 24 in rows, not {rows.shape}")
    if not ((rows >= 0) & (rows <= 1)).all():
        raise ValueError("values must lie from 0 to 1")
    shades = LinearSegmentedColormap.from_list("slots", [FAINT, color])
    slots = rows.reshape(len(rows), -1, 6, 4).transpose(0, 2, 1, 3)
    gapped = np.pad(slots, [(0, 0), (0, 1), (0, 0), (0, 1)], constant_values=np.nan)
    pixels = gapped.reshape(7 * len(rows), -1)[:-1, :-1]
    x, y = (np.arange(pixels.shape[1] + 1) - 2) / 5, (np.arange(len(pixels) + 1) - 3) / 7
    ax = canvas.axes(ax)
    ax.pcolormesh(x, y, pixels, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=0.4)
    ax.set(xticks=[], yticks=[], ylim=(y[-1], y[0]), aspect=7 / 5, frame_on=False)
    ax.tick_params(length=0, labeltop=True, labelbottom=False, labelcolor=INK, labelsize=10)
    return ax
