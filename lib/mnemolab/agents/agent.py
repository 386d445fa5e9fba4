"""Descriptions of an agent, its monitor and its lesions. What it learns belongs to a run."""

from dataclasses import KW_ONLY, dataclass

from mnemolab import _checks
from mnemolab.agents.hebbian import Hebbian


@dataclass(frozen=True, kw_only=True)
class Monitor:
    """Watches the share of correct choices among the last ``window``.

    It is armed when that share reaches ``arm``. It then raises one alarm when the share falls to
    ``fire``, and must be armed again. An agent that recalls task sets tries each for ``window``
    choices, and keeps it if the share ``accept`` of them is correct.
    """

    window: int = 20
    arm: float = 0.95
    fire: float = 0.5
    accept: float = 0.85

    def __post_init__(self) -> None:
        _checks.integer("window", self.window, 1, 100_000)
        _checks.number("accept", self.accept, 0, 1)
        if _checks.number("fire", self.fire, 0, 1) >= _checks.number("arm", self.arm, 0, 1):
            raise ValueError(f"fire ({self.fire}) must be below arm ({self.arm})")


@dataclass(frozen=True)
class Lesion:
    """Switches the "working" or "episodic" memory off from block ``start`` up to ``stop``.

    The memory loses its contents, and its actions cannot be taken. Learning goes on. It works
    again in block ``stop``, or never if that is None.
    """

    memory: str
    start: int = 0
    stop: int | None = None

    def __post_init__(self) -> None:
        _checks.one_of("memory", self.memory, ("working", "episodic"))
        _checks.integer("start", self.start)
        if self.stop is not None:
            _checks.integer("stop", self.stop, self.start + 1)


@dataclass(frozen=True)
class Agent:
    """A tabular actor-critic, with optional memories.

    ``working_memory`` is the number of slots, each with its own "store" action. With
    ``routing="given"`` there is one slot for each of the task's contexts and a single "store";
    the agent writes and sees only the slot of the current context. ``episodic_memory`` is the
    length of the list of past observations, which "cue" and "advance" read, or a ``Hebbian``
    store in its place.

    ``alpha`` is the learning rate, ``gamma`` the discount and ``epsilon`` the chance of a random
    action. A ``monitor`` records alarms when performance falls.

    ``task_sets`` says what becomes of the tables when the rule changes. With "reset" an alarm
    wipes them. With "recall" an alarm makes the agent try the pairs of tables that it has stored,
    without learning, and start a new pair if none works. Both use ``Monitor()`` unless given
    another. With "told" the agent is handed one pair for each task of the schedule.
    """

    working_memory: int = 0
    episodic_memory: int | Hebbian = 0
    _: KW_ONLY
    alpha: float = 0.1
    gamma: float = 0.99
    epsilon: float = 0.05
    routing: str = "learned"
    monitor: Monitor | None = None
    task_sets: str | None = None

    def __post_init__(self) -> None:
        limits = {"working_memory": 32}
        if not isinstance(self.episodic_memory, Hebbian):
            limits["episodic_memory"] = 1_000_000
        for name, most in limits.items():
            object.__setattr__(self, name, _checks.integer(name, getattr(self, name), 0, most))
        for name in "alpha", "gamma", "epsilon":
            object.__setattr__(self, name, _checks.number(name, getattr(self, name), 0, 1))
        _checks.one_of("routing", self.routing, ("learned", "given"))
        if self.monitor is not None:
            _checks.instance("monitor", self.monitor, Monitor)
        if self.task_sets is not None:
            _checks.one_of("task_sets", self.task_sets, ("reset", "recall", "told"))
            if self.monitor is None and self.task_sets != "told":
                object.__setattr__(self, "monitor", Monitor())

    @property
    def kind(self) -> str:
        """One of "no memory", "working memory", "episodic memory" and "both memories"."""
        if self.episodic_memory:
            return "both memories" if self.working_memory else "episodic memory"
        return "working memory" if self.working_memory else "no memory"
