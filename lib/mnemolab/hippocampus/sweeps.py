"""Running a sweep: every draw in every condition, on any executor, resumably."""

import os
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, nullcontext
from dataclasses import asdict

import pandas as pd
from tqdm import tqdm

from mnemolab import _checks, _runtime
from mnemolab.hippocampus import _folder
from mnemolab.hippocampus.conditions import Condition, fingerprint, measure
from mnemolab.hippocampus.conditions import draws as first_draws
from mnemolab.hippocampus.experiments import PAPER
from mnemolab.hippocampus.network import MAX_SCALE, MIN_SCALE
from mnemolab.hippocampus.training import ENGINE_VERSION, MAX_EPOCHS

MAX_NETWORKS = 200_000
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def _follow(parent: int) -> None:
    """End this worker when its parent dies, so that ``kill -9`` leaves nothing running."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed worker leaks
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _local(workers: int) -> Iterator[Executor]:
    pool: Executor
    if workers == 1:  # a second process would only add a second copy of torch
        pool, stop = ThreadPoolExecutor(1), {"wait": False, "cancel_futures": True}
    else:
        import loky  # unlike the standard pool, it needs no __main__ guard in a reader's script

        pool = loky.ProcessPoolExecutor(
            workers, initializer=_follow, initargs=(os.getpid(),), env=ONE_THREAD
        )
        stop = {"kill_workers": True}
    try:
        yield pool
    finally:
        pool.shutdown(**stop)


def _check(conditions: Mapping[str, Condition]) -> None:
    for name, condition in _checks.mapping("conditions", conditions, empty=False).items():
        if not (isinstance(name, str) and name.isprintable() and name[:1].isalnum()):
            raise ValueError(
                f"each name in conditions must be one line of text that starts with a letter or "
                f"a digit, not {name!r}"
            )
        _checks.instance(f"conditions[{name!r}]", condition, Condition)


def sweep(
    folder: str | os.PathLike[str],
    conditions: Mapping[str, Condition] = PAPER,
    *,
    draws: int = 250,
    scale: float | None = None,
    epochs: int = 100,
    workers: int | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Train one network for each draw and condition, and save each result as it comes.

    Whatever stops it, the same call carries on from the rows that ``folder`` already holds.

    Args:
        folder: Where ``results.csv`` and ``manifest.json`` go.
        conditions: Conditions by name. By default, the paper's 31 sets of layers and the control.
        draws: How many draws of hyperparameters.
        scale: If given, it replaces each draw's N, and leaves the other values as drawn.
        epochs: How long each network trains.
        workers: How many local processes to use. By default, one for each core.
        executor: Any ``concurrent.futures.Executor``, in place of local processes.

    Returns:
        A row for each network, with the columns of :func:`stored_sweep`.
    """
    path = _checks.path("folder", folder)
    _check(conditions)
    drawn = first_draws(draws)
    total = _checks.integer("draws × conditions", len(drawn) * len(conditions), 1, MAX_NETWORKS)
    epochs = _checks.integer("epochs", epochs, 1, MAX_EPOCHS)
    if scale is not None:
        scale = _checks.number("scale", scale, MIN_SCALE, MAX_SCALE)
        drawn = [draw._replace(scale=scale) for draw in drawn]
    if executor is not None:
        _checks.instance("executor", executor, Executor)
        if workers is not None:
            raise ValueError("give workers or an executor, not both")
    workers = _checks.integer("workers", _runtime.cores() if workers is None else workers, 1, 1024)
    manifest = {
        "format": _folder.FORMAT,
        "engine": ENGINE_VERSION,
        "settings": {
            "draws": len(drawn),
            "scale": scale,
            "epochs": epochs,
            "conditions": {name: asdict(condition) for name, condition in conditions.items()},
        },
        "fingerprints": {name: fingerprint(condition) for name, condition in conditions.items()},
    }

    with _folder.claim(path, manifest):
        table = _folder.read(path)[1]
        done = set(zip(table.draw, table.condition, strict=True))
        jobs = [(d, name) for d in drawn for name in conditions if (d.draw, name) not in done]
        with (
            nullcontext(executor) if executor else _local(min(workers, len(jobs) or 1)) as pool,
            _runtime.progress(total, "network", done=len(done)) as bar,
        ):
            futures = []
            try:
                for draw, name in jobs:
                    futures.append(pool.submit(measure, draw, name, conditions[name], epochs))
                for future in as_completed(futures):
                    _folder.append(path, future.result())
                    bar.update()
            except BrokenExecutor as error:
                raise ChildProcessError(
                    f"a worker died, perhaps for lack of memory. The rows so far are in {path}: "
                    "run the same command again to carry on"
                ) from error
            finally:
                for future in futures if executor else ():  # a local pool is shut down instead
                    future.cancel()
        return _folder.read(path)[1]
