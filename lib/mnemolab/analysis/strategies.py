"""What agents do with their memories, read from their traces."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from mnemolab import _checks

CASES: dict[str, Mapping[str, Collection[str]]] = {
    "cue": {"cue 1": ("S:cue1",), "cue 2": ("S:cue2",)},
    "turn": {"left": ("a", "A"), "right": ("b", "B")},
}
"""The two kinds of trial in each T-maze task, and the observations that stand for each."""

STRATEGIES = ("both", "one", "other")
_COLUMNS = (
    "agent block phase trial step context start place working_memory recalled action outcome choice"
)


def choice_points(trace: pd.DataFrame, at: str = "C") -> pd.DataFrame:
    """One row for each trial: the agent as it leaves the place ``at`` for the last time.

    ``previous`` is the goal chosen in the trial before, and ``age`` the number of trials since
    the slot was last written. Either is missing if the trace does not go back far enough.
    """
    steps = _ordered(trace)
    _checks.one_of("at", at, list(steps["place"].astype("category").cat.categories))
    known = steps.assign(
        previous=steps["choice"].groupby(steps["stretch"]).shift(),
        written=steps["trial"].where(steps["action"] == "store"),
    )
    known = known.groupby("stretch")[["previous", "written"]].ffill()
    steps = steps.assign(previous=known["previous"], age=steps["trial"] - known["written"])
    leaving = (steps["place"] == at) & ~steps["outcome"].isin(["blocked", "memory"])
    points = steps[leaving].drop_duplicates(["agent", "trial"], keep="last")
    columns = ["agent", "block", "trial", "start", "previous", "working_memory", "age", "action"]
    return points[columns].reset_index(drop=True)


def classify(
    trace: pd.DataFrame,
    about: str,
    *,
    threshold: float = 2 / 3,
    at: str = "C",
    cases: Mapping[str, Collection[str]] | None = None,
) -> pd.DataFrame:
    """Each agent's strategy: does it remember "both" cases, "one", or is it "other"?

    Trials are split in two by their "cue", or by the "turn" taken in the trial before: that is
    what the memory is ``about``. A column for each case has the share of its trials on which
    working memory held it at the choice point (NaN if there were none). A case is remembered if
    that share is above ``threshold``. ``cases`` replaces the T-maze's names in ``CASES``.
    """
    column = {"cue": "start", "turn": "previous"}[_checks.one_of("about", about, CASES)]
    threshold = _checks.number("threshold", threshold, 0, 1)
    points = choice_points(trace, at)
    result = pd.DataFrame(index=pd.Index(np.unique(trace["agent"]), name="agent"))
    for name, observations in _cases(CASES[about] if cases is None else cases, trace).items():
        trials = points[points[column].isin(observations)]
        result[name] = trials["working_memory"].isin(observations).groupby(trials["agent"]).mean()
    forgotten = 2 - (result > threshold).sum(axis=1)
    return result.assign(strategy=pd.Categorical.from_codes(forgotten, STRATEGIES)).reset_index()


def routines(trace: pd.DataFrame) -> pd.DataFrame:
    """One row for each return to a context: what the agent did before it chose.

    ``routine`` lists the trial's memory actions up to the choice, such as "cue, advance", or is
    "none". ``lag`` counts the trials since the last visit. ``recalled_last`` says whether the
    goal chosen then was the recalled item at the choice, and ``switched`` whether another goal
    was chosen now. The first visit to each context in the trace has no row.
    """
    steps = _ordered(trace)
    chosen = steps["choice"].notna().groupby([steps["agent"], steps["trial"]]).cummax()
    mental = steps[~chosen & (steps["outcome"] == "memory")]
    words = (mental["action"].astype(object) + ", ").groupby([mental["agent"], mental["trial"]])
    visits = steps[steps["choice"].notna()].join(
        words.sum().str[:-2].rename("routine"), on=["agent", "trial"]
    )
    last = visits.groupby(["stretch", "context"], observed=True)[["trial", "choice"]].shift()
    visits, last = visits[last["choice"].notna()], last.dropna()
    goal = last["choice"].astype(object)
    return (
        visits[["agent", "block", "trial", "context"]]
        .assign(
            routine=visits["routine"].fillna("none"),
            lag=visits["trial"] - last["trial"].astype(int),
            recalled_last=visits["recalled"].astype(object) == goal,
            switched=visits["choice"].astype(object) != goal,
        )
        .reset_index(drop=True)
    )


def _ordered(trace: pd.DataFrame) -> pd.DataFrame:
    """The steps in order. A new ``stretch`` begins with each agent, phase or gap in the steps."""
    if "working_memory_0" in _checks.instance("trace", trace, pd.DataFrame):
        raise ValueError("trace is of an agent with several slots; strategies are read from one")
    _checks.frame("trace", trace, _COLUMNS.split(), "run.trace()")
    steps = trace[_COLUMNS.split()].sort_values(["agent", "step"], ignore_index=True)
    agent, phase, step = (steps[column].diff() for column in ("agent", "phase", "step"))
    if ((agent == 0) & (step == 0)).any():
        raise ValueError("trace has the same agent and step twice: analyse one run at a time")
    return steps.assign(stretch=((agent != 0) | (phase != 0) | (step != 1)).cumsum())


def _cases(cases: Mapping[str, Collection[str]], trace: pd.DataFrame) -> dict[str, list[str]]:
    if not isinstance(cases, Mapping) or len(cases) != 2 or {"agent", "strategy"} & set(cases):
        raise ValueError(
            "cases must be a dict of two lists of observations, under names other than "
            f"'agent' and 'strategy', not {cases!r}"
        )
    # A trace's categories name every observation of the task, whether or not it was ever held.
    known = list(trace["working_memory"].astype("category").cat.categories)
    checked = {}
    for name, given in cases.items():
        names = given if isinstance(given, Collection) and not isinstance(given, str) else [given]
        argument = f"each observation of cases[{name!r}]"
        checked[name] = [_checks.one_of(argument, x, known) for x in list(names) or [""]]
    first, second = map(set, checked.values())
    if first & second:
        raise ValueError(f"cases must not share observations, but both have {first & second}")
    return checked
