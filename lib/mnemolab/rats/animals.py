"""From a frame of visits to one checked record for each animal."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mnemolab import _checks
from mnemolab.rats.model import MAX_VISITS
from mnemolab.rats.reading import COLUMNS
from mnemolab.rats.track import MAX_ARMS, Track

MAX_UNEXPLAINED = 0.2


class Animal(NamedTuple):
    """One animal's visits under the rule."""

    name: Hashable
    track: Track
    arms: np.ndarray  # Counted from the track's first arm.
    starts: np.ndarray  # True at the first visit of each session.
    repeats: int  # Rows that stayed on the same arm, and so were part of one visit.
    unexplained: float  # The share of rewards, recorded or due, on which rule and record differ.


def split(visits: pd.DataFrame, track: Track | None, min_visits: int = 1) -> list[Animal]:
    """Check every animal, and raise one error that names those that cannot be used."""
    _checks.frame("visits", visits, COLUMNS, "read_visits")
    if track is not None:
        _checks.instance("track", track, Track)
    if visits["animal"].isna().any():
        raise ValueError("visits has a row with no animal")
    animals, faults = [], []
    for name, rows in visits.groupby("animal", sort=False, observed=True):
        try:
            animals.append(_animal(name, rows, track, min_visits))
        except ValueError as error:
            faults.append(f"animal {str(name)!r} {error}")
    if faults:
        more = [f"and {len(faults) - 5} more animals"] if len(faults) > 5 else []
        raise ValueError("; ".join(faults[:5] + more))
    return animals


def labelled(frame: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    """Add to ``frame`` the columns of ``visits`` that describe whole animals, such as a group."""
    others = [name for name in visits if name not in (*COLUMNS, "phase")]
    groups = visits.groupby("animal", sort=False, observed=True)
    steady = [name for name in others if groups[name].nunique().max() == 1]
    labels = groups[steady].first().reset_index()
    return frame.merge(labels, on="animal", how="left", suffixes=("", "_in_file"))


def _animal(name: Hashable, rows: pd.DataFrame, track: Track | None, min_visits: int) -> Animal:
    if rows[list(COLUMNS)].isna().any(axis=None):
        raise ValueError("has a visit with no session, arm or reward")
    if not pd.api.types.is_numeric_dtype(rows["arm"]) or (rows["arm"] % 1 != 0).any():
        raise ValueError("has an arm that is not a whole number")
    if not rows["reward"].isin([0, 1]).all():
        raise ValueError("has a reward that is neither 1 nor 0")
    seen = sorted(map(int, rows["arm"].unique()))
    if "phase" in rows:
        rows = rows[~rows["phase"].astype(str).str.casefold().isin(["exploration"])]
    arms, sessions = rows["arm"].to_numpy(int), rows["session"].to_numpy()
    starts = np.r_[True, sessions[1:] != sessions[:-1]][: len(arms)]
    moved = starts | (arms != np.roll(arms, 1))
    if not min_visits <= moved.sum() <= MAX_VISITS:
        raise ValueError(
            f"has too {'few' if moved.sum() < min_visits else 'many'} visits under the rule "
            f"({moved.sum():,}; it needs {min_visits:,} to {MAX_VISITS:,})"
        )
    _check_order(pd.Series(sessions[starts]))

    if track is None:
        if seen[0] < 0 or not 3 <= len(seen) == seen[-1] - seen[0] + 1 <= MAX_ARMS:
            raise ValueError(
                f"visits the arms {seen[:20]}, not 3 to {MAX_ARMS} arms in a row: "
                "correct the arms, or state the track"
            )
        tracks = [Track(first=seen[0], last=seen[-1], centre=centre) for centre in seen[1:-1]]
    elif strays := [arm for arm in seen if arm not in track.arms]:
        raise ValueError(f"visits arm {strays[0]}, which is not on the track ({track})")
    else:
        tracks = [track]
    runs = [run.tolist() for run in np.split(arms, np.flatnonzero(starts)[1:])]
    paid = rows["reward"].to_numpy(bool)
    unexplained = {}
    for each in tracks:
        due = np.concatenate([each.rewards(run) for run in runs]).astype(bool)
        unexplained[each] = float((due != paid).sum() / max((due | paid).sum(), 1))
    best = min(tracks, key=lambda each: unexplained[each])
    if unexplained[best] > MAX_UNEXPLAINED:
        raise ValueError(
            f"has rewards that the alternation rule cannot explain ({unexplained[best]:.0%} differ "
            f"on {best}; the limit is {MAX_UNEXPLAINED:.0%}): check the track and the order of the "
            "rows, and mark visits made before the rule as 'exploration' in a column named phase"
        )
    arms = (arms[moved] - best.first).astype(np.uint8)
    return Animal(name, best, arms, starts[moved], int((~moved).sum()), unexplained[best])


def _check_order(sessions: pd.Series) -> None:
    """Rows are taken to be in order of time. Refuse sessions that show otherwise."""
    wrong = sessions.duplicated()
    if pd.api.types.is_numeric_dtype(sessions):
        wrong |= sessions < sessions.shift()
    else:
        dates = pd.to_datetime(sessions.astype(str), format="ISO8601", errors="coerce", utc=True)
        wrong |= dates < dates.shift()
    if wrong.any():
        at = int(wrong.argmax())
        raise ValueError(
            f"has session {sessions[at]} after session {sessions[at - 1]}: put its rows in order "
            "of time, and give each session a label of its own"
        )
