"""The classifier, on policies written by hand so that the right answer is known."""

import numpy as np
import pandas as pd
import pytest

from mnemolab import Agent, mazes, simulate
from mnemolab.analysis.strategies import choice_points, classify, routines
from mnemolab.mazes import OUTCOMES

CUES, ARMS = {"S:cue1", "S:cue2"}, {"a", "b"}


def walk(maze, policy, n_trials=24, agent=0):
    """The trace of ``policy(seen, held, trial)``. Starts come in turn, so counts are exact."""
    tables, rows = maze.tables, []
    state = start = tables.starts[0, 0]
    held, trial = "empty", 0
    while trial < n_trials and len(rows) < 20 * n_trials:
        seen = maze.observations[tables.observation[state]]
        action = policy(seen, held, trial)
        row = {
            "agent": agent, "block": trial // 6, "phase": 0, "trial": trial, "step": len(rows),
            "context": "S", "start": maze.observations[tables.observation[start]],
            "place": maze.places[tables.place[state]], "working_memory": held,
            "recalled": "empty", "action": action, "outcome": "memory", "choice": None,
        }  # fmt: skip
        rows.append(row)
        if action == "store":
            held = seen
            continue
        move = state, maze.actions.index(action)
        row["outcome"], state = OUTCOMES[tables.outcome[move]], tables.next_state[move]
        if tables.ends_trial[move]:
            trial += 1
            state = start = tables.starts[state, trial % tables.n_starts[state]]
            held = held if maze.keep_working_memory else "empty"
        elif row["outcome"] in ("correct", "wrong", "free"):
            row["choice"] = maze.places[tables.place[state]]
    names = pd.CategoricalDtype(["empty", *maze.observations])
    return pd.DataFrame(rows).astype(
        {"working_memory": names, "place": pd.CategoricalDtype(maze.places)}
    )


def storing(stores, left_if, when=lambda trial: True):
    """Store each observation in ``stores`` on sight, and turn left if holding ``left_if``."""

    def policy(seen, held, trial):
        if seen in stores and held != seen and when(trial):
            return "store"
        moves = {"C": "left" if held in left_if else "right", "a": "left", "b": "right"}
        return "down" if seen in ("A", "B") else moves.get(seen, "up")

    return policy


@pytest.mark.parametrize(
    ("stores", "shares", "strategy"),
    [
        (CUES, [1, 1], "both"),
        ({"S:cue1"}, [1, 0], "one"),
        ({"S:cue2"}, [0, 1], "one"),
        (set(), [0, 0], "other"),
        (CUES | {"m"}, [0, 0], "other"),
        (CUES | {"C"}, [0, 0], "other"),  # Memory is read on leaving C, not on reaching it.
        (CUES | ARMS, [1, 1], "both"),  # What is stored after the turn does not count.
    ],
)
def test_discrimination(stores, shares, strategy):
    result = classify(walk(mazes.discrimination(), storing(stores, {"S:cue1"})), "cue")
    assert result.to_numpy().tolist() == [[0, *shares, strategy]]


def recoding(*arms):
    """Alternate perfectly, but swap the memory of ``arms`` for S (or m) on the way to C."""
    plain = storing(ARMS, {"b", "m"})

    def policy(seen, held, trial):
        swap = held in arms and seen == {"a": "S", "b": "m"}[held]
        return "store" if swap else plain(seen, held, trial)

    return policy


@pytest.mark.parametrize(
    ("policy", "shares", "strategy"),
    [
        (storing(ARMS, {"b"}), [1, 1], "both"),
        (storing({"A", "B"}, {"B"}), [1, 1], "both"),
        (storing({"a", "B"}, {"B"}), [1, 1], "both"),
        (recoding("a"), [0, 1], "one"),
        (recoding("b"), [1, 0], "one"),
        (recoding("a", "b"), [0, 0], "other"),
    ],
)
def test_alternation(policy, shares, strategy):
    trace = walk(mazes.alternation(), policy)
    assert "wrong" not in set(trace["outcome"])
    assert classify(trace, "turn").to_numpy().tolist() == [[0, *shares, strategy]]


@pytest.mark.parametrize(("stored", "strategy"), [(16, "other"), (18, "both")])
def test_a_share_must_be_above_the_threshold(stored, strategy):
    trace = walk(mazes.discrimination(), storing(CUES, {"S:cue1"}, lambda trial: trial < stored))
    result = classify(trace, "cue").iloc[0]
    assert (result["cue 1"], result["strategy"]) == (stored / 24, strategy)
    assert classify(trace, "cue", threshold=0.5)["strategy"].item() == "both"


def test_agents_are_kept_apart_and_stalled_ones_are_counted():
    maze = mazes.alternation()
    policies = [storing(ARMS, {"b"}), lambda *_: "store", recoding("a"), storing(ARMS, set())]
    trace = pd.concat(walk(maze, policy, agent=i) for i, policy in enumerate(policies))
    result = classify(trace.sample(frac=1, random_state=0), "turn")
    assert list(result["strategy"]) == ["both", "other", "one", "one"]
    np.testing.assert_array_equal(result["left"], [1, np.nan, 0, np.nan])
    assert choice_points(trace).groupby("agent").head(1)["previous"].isna().all()


def test_previous_choice_and_age_do_not_reach_across_a_gap():
    trace = walk(mazes.alternation(), storing(ARMS, {"b"}, lambda trial: trial != 2))
    points = choice_points(trace[trace["block"] != 1]).set_index("trial")
    assert list(points["previous"][[1, 2, 3]]) == ["B", "A", "B"]
    assert list(points["age"][[1, 2, 3, 13]]) == [1, 1, 2, 1]
    assert points.loc[[0, 12], ["previous", "age"]].isna().all(axis=None)


def test_a_maze_with_its_own_names():
    maze = mazes.alternation(layout="AxJyB\n##S##")
    trace = simulate(maze, Agent(1), n_agents=3, n_blocks=10).trace()
    result = classify(trace, "turn", at="J", cases={"west": ["x", "A"], "east": ["y", "B"]})
    usual = simulate(mazes.alternation(layout="AaCbB\n##S##"), Agent(1), 3, 10).trace()
    assert result.to_numpy().tolist() == classify(usual, "turn").to_numpy().tolist()


@pytest.mark.parametrize("agent", [Agent(), Agent(0, 6), Agent(1, 50)])
def test_routines_agree_with_a_plain_loop_and_with_the_task(agent):
    trace = simulate(mazes.radial(), agent, n_agents=2, n_blocks=3).trace([0, 2])
    expected = []
    for _, block in trace.groupby(["agent", "block"]):
        last, done = {}, {}
        for row in block.itertuples():
            if row.outcome == "memory":
                done.setdefault(row.trial, []).append(row.action)
            if pd.notna(row.choice):
                if row.context in last:
                    trial, goal = last[row.context]
                    routine = ", ".join(done.get(row.trial, ["none"]))
                    seen = row.recalled == goal, row.outcome == "correct"
                    expected.append([row.trial, row.context, routine, row.trial - trial, *seen])
                last[row.context] = row.trial, row.choice
    assert len(expected) > 100
    assert routines(trace).iloc[:, 2:].to_numpy().tolist() == expected


def test_a_trace_without_choices_has_no_routines():
    assert routines(walk(mazes.alternation(), lambda *_: "store")).empty


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: classify(t, "colour"), "about must be one of"),
        (lambda t: classify(t, "cue"), r"cases\['cue 1'\] must be one of"),
        (lambda t: classify(t, "turn", threshold=float("nan")), "threshold"),
        (lambda t: classify(t, "turn", at="Z"), "at must be one of"),
        (lambda t: classify(t, "turn", cases={"x": ["A"]}), "two lists"),
        (lambda t: classify(t, "turn", cases={"x": ["A"], "y": []}), r"cases\['y'\]"),
        (lambda t: classify(t, "turn", cases={"x": "A", "y": ["A", "B"]}), "share"),
        (lambda t: classify(t.drop(columns="place"), "turn"), "lacks the columns"),
        (lambda t: classify(t.assign(working_memory_0="a"), "turn"), "several slots"),
        (lambda t: routines(pd.concat([t, t])), "one run at a time"),
        (lambda t: routines(t[:0]), "no rows"),
        (lambda t: routines(None), "trace must be"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(walk(mazes.alternation(), storing(ARMS, {"b"})))
