"""The published rats: fetching their visits, and the results that we keep from them.

The data are by David B. Kastner and colleagues (github.com/dbkastner/CBAS, MIT licence).
"""

import os
from pathlib import Path

import pandas as pd

from mnemolab import _checks

COMMIT = "dd36ec1dd323f016084fc8253065b3d4222bfb84"
URL = f"https://raw.githubusercontent.com/dbkastner/CBAS/{COMMIT}/data/"
DATA = Path(__file__).parent / "data"


def download(folder: str | os.PathLike[str] | None = None) -> Path:
    """Fetch the published rats (2 MB), and return their folder for :func:`read_visits`.

    The 106 files are pinned by commit and checked by SHA-256; those already there are not fetched
    again. They go to the user's cache unless ``folder`` is given.
    """
    import pooch

    path = pooch.os_cache("mnemolab") / "rats" if folder is None else _checks.path("folder", folder)
    store = pooch.create(path, URL)
    store.load_registry(DATA / "registry.txt")
    for name, digest in store.registry.items():
        if (path / name).exists() and f"sha256:{pooch.file_hash(path / name)}" != digest:
            raise ValueError(f"{path / name} differs from the published file: move it away first")
        store.fetch(name)
    return path


def stored(name: str) -> pd.DataFrame:
    """Our results on the published rats: ``"curves"`` by group, or each rat's ``"fits"``.

    The column ``variant`` tells the default fit ("basic") from the fit with "momentum".
    """
    _checks.one_of("name", name, ("curves", "fits"))
    return pd.read_csv(DATA / f"{name}.csv")
