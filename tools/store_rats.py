"""Remake the stored results on the published rats: ``python -m tools.store_rats``."""

import argparse

import pandas as pd

from mnemolab import rats
from mnemolab.rats.fitting import RANGES
from mnemolab.rats.published import DATA


def results(visits: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Compute what ``rats.stored`` returns. It keeps no visit, and no animal's number."""
    parts: dict[str, dict[str, pd.DataFrame]] = {"curves": {}, "fits": {}}
    labels = ["group", "experiment", "sex"]
    for variant in ("basic", "momentum"):
        fitted = rats.fit(visits, momentum=variant == "momentum")
        estimates = [name for name in fitted.table if name.split("_")[0] in RANGES]
        table = fitted.table[[*labels, "misfit", *estimates]]
        parts["curves"][variant] = rats.group_curves(fitted.curves, by="group")
        parts["fits"][variant] = table.sort_values([*labels, "gain"])
    return {
        name: pd.concat(part, names=["variant"]).reset_index(0).reset_index(drop=True).round(3)
        for name, part in parts.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tools.store_rats", description=__doc__)
    parser.add_argument("folder", nargs="?", help="where the data are, or should be downloaded to")
    visits = rats.read_visits(rats.download(parser.parse_args().folder))
    for name, frame in results(visits).items():
        frame.to_csv(DATA / f"{name}.csv", index=False)
        print(DATA / f"{name}.csv")
