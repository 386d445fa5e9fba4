import itertools
import re

import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from mnemolab import Agent, Lesion, mazes, simulate
from mnemolab.plots import COLORS
from mnemolab.plots.curves import plot_points
from mnemolab.plots.style import colors


@pytest.fixture
def ax():
    return Figure(figsize=(6.4, 3.4), layout="constrained").subplots()


def test_a_run_draws_its_mean_its_interval_and_chance(ax):
    run = simulate(mazes.card_sorting(), n_agents=5, n_blocks=12, block_choices=10)
    run.plot(ax)
    curve, (mean, chance) = run.curve(), ax.lines
    np.testing.assert_array_equal(mean.get_ydata(), curve["mean"])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (curve["low"].min(), curve["high"].max())
    assert chance.get_ydata()[0] == 0.25


def test_points_stand_at_their_values_in_their_own_colours(ax):
    plot_points(["DG", "CA1"], ([2, 5], [1, 4], [3, 7]), ax, shift=0.25, hollow=True)
    bars, dots = ax.collections
    assert dots.get_offsets().tolist() == [[0.25, 2], [1.25, 5]]
    assert [segment[:, 1].tolist() for segment in bars.get_segments()] == [[1, 3], [4, 7]]
    assert tuple(dots.get_edgecolor()[1]) == to_rgba(COLORS["CA1"])
    assert tuple(dots.get_facecolor()[0]) == to_rgba("white")
    with pytest.raises(ValueError, match="estimate must have a value"):
        plot_points(["DG"], ([2, 5], [1, 4], [3, 7]), ax)


@pytest.mark.parametrize("name", COLORS)
def test_no_spare_colour_repeats_a_named_one(name):
    inks = colors([*"abcde", name])
    assert inks[name] == COLORS[name] and len(set(inks.values())) == 6


def test_labels_of_curves_that_end_together_do_not_overlap(ax):
    run = simulate(mazes.alternation(), n_agents=3, n_blocks=3)
    for label in "abcd":
        run.plot(ax, label=label)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 4
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_stalling_phases_and_lesions_are_named(ax):
    schedule = [(mazes.discrimination(), 50), (mazes.discrimination(reverse=True), 50)]
    simulate(schedule, Agent(1), 10, lesions=Lesion("episodic", 10, 20)).plot(ax)
    assert "share stalled" in [text.get_text() for text in ax.texts]
    above = {label.get_text().strip() for label in ax.child_axes[0].get_xticklabels()}
    assert above == {"discrimination", "reversal", "episodic memory off"}


def test_a_maze_labels_its_cells_and_takes_text_literally(ax):
    mazes.alternation(name=r"$\oops$").plot(ax, at="C", path="SmC", closed="a", notes={"S": "$^$"})
    ax.figure.draw_without_rendering()
    placed = {text.get_text(): text.get_position() for text in ax.texts}
    assert placed == {"A": (0, 0), "B": (4, 0), "S": (2, -2), "$^$": (2.5, -2)}


def test_mazes_and_runs_display_as_pictures():
    for thing in mazes.radial(), simulate(mazes.radial(), n_agents=1, n_blocks=1):
        assert re.match(r'<img alt="[^"]*radial maze[^>]*base64,', thing._repr_html_())
