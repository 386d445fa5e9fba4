"""Reading visits from a table as people save it, or from the published data set's folder."""

import csv
import datetime
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mnemolab import _checks

COLUMNS = ("animal", "session", "arm", "reward")
Rows = list[tuple[int, list[str]]]  # Each row with its number in the file.
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_SEPARATORS = ",;\t|"
_DECIMALS = r"([.,]\d+)?([eE][-+]\d+)?"


def read_visits(
    path: str | os.PathLike[str],
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
) -> pd.DataFrame:
    """Read one row for each visit to an arm, in the order of the file.

    Args:
        path: A CSV, TSV or xlsx table, or the published data set's folder.
        columns: Renames the file's columns, as in ``{"Rat ID": "animal"}``.
        sheet: Which sheet to read, when a workbook has visits on several.
        encoding: The encoding of a text file that is not UTF-8, such as ``"cp1252"``.

    Returns:
        A frame with the columns ``animal`` (text, as typed), ``session``, ``arm`` and ``reward``
        (1 or 0), followed by the file's other columns.

    Raises:
        ValueError: With the file, the row and the cause, for anything that cannot be read.
    """
    path = _checks.path("path", path)
    renames = {} if columns is None else columns
    if not isinstance(renames, Mapping) or not all(
        isinstance(name, str) for pair in renames.items() for name in pair
    ):
        raise _checks.WrongType(f'columns must look like {{"Rat ID": "animal"}}, not {columns!r}')
    renames = {_name(old): _name(new) for old, new in renames.items()}
    _checks.instance("encoding", encoding, str)
    if path.is_dir():
        return _published(path)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{path}: cannot read {path.suffix} files; save it as xlsx or CSV")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _workbook(path, renames, sheet)
    if sheet is not None:
        raise ValueError(f"sheet is for xlsx workbooks, and {path} is not one")
    text = _decode(path, encoding)
    # The separator is the one under which the top of the file shows the most of our columns.
    top = text[:50_000].splitlines()[:100]
    separator = max(
        _SEPARATORS,
        key=lambda s: _header([next(csv.reader([line], delimiter=s)) for line in top], renames),
    )
    return _table(str(path), list(_split(path, text, separator)), renames, separator == ";")


def _name(cell: str) -> str:
    return " ".join(cell.split()).strip('"').casefold()


def _header(rows: list[list[str]], renames: Mapping[str, str]) -> tuple[int, int]:
    """How many of our columns the likeliest header has, and minus its position among ``rows``."""
    found = [{renames.get(name, name) for name in map(_name, row)} for row in rows[:100]]
    return max(((len(names & {*COLUMNS}), -i) for i, names in enumerate(found)), default=(0, 0))


def _decode(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding)
    except LookupError:
        raise ValueError(f"encoding must name a text encoding, not {encoding!r}") from None
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig').upper()} text: save it as "
            "'CSV UTF-8', or give its encoding, such as cp1252 or utf-16"
        ) from None


def _split(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    row = 1
    try:
        for cells in reader:
            # A cell may span lines, but one that holds whole rows comes from a stray quote.
            if reader.line_num > row:
                lines = [line for cell in cells for line in cell.split("\n")[1:]]
                if any(line.count(separator) >= max(3, len(cells) - 1) for line in lines):
                    raise csv.Error("it swallows the rows below")
            if any(cells := [cell.strip() for cell in cells]):
                yield row, cells
            row = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, row {row}: a quotation mark is not closed ({error})") from None


def _workbook(path: Path, renames: Mapping[str, str], sheet: str | None) -> pd.DataFrame:
    import openpyxl

    def text(cell: Any) -> str:
        value = cell.value
        if isinstance(value, datetime.datetime):
            return value.isoformat(" ").removesuffix(" 00:00:00")
        if type(value) is int and re.fullmatch("0+", cell.number_format):
            return str(value).zfill(len(cell.number_format))  # Stored as 7, shown as 007.
        return "" if value is None else str(value).strip()

    sheets: dict[str, Rows] = {}
    with path.open("rb") as file:
        try:
            for page in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # Some programs record too small a size.
                rows = ([text(cell) for cell in row] for row in page.iter_rows())
                sheets[page.title] = [(i, row) for i, row in enumerate(rows, 1) if any(row)]
        except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
            raise ValueError(f"{path} is not a readable xlsx workbook ({error})") from None
    if sheet is None:
        found = {name: _header([r for _, r in rows], renames)[0] for name, rows in sheets.items()}
        if len(several := [name for name in found if found[name] >= 3]) > 1:
            raise ValueError(f"{path} has visits on the sheets {several}: say which sheet to read")
        sheet = max(found, key=lambda name: found[name])
    chosen = sheets[_checks.one_of("sheet", sheet, sheets)]
    width = max((i for _, row in chosen for i, cell in enumerate(row, 1) if cell), default=0)
    padded = [(i, (row + [""] * width)[:width]) for i, row in chosen]
    return _table(f"{path}, sheet {sheet!r}", padded, renames)


def _table(
    where: str, rows: Rows, renames: Mapping[str, str], decimal_comma: bool = False
) -> pd.DataFrame:
    """Find the header among ``rows``, and read what lies below it."""
    if not rows:
        raise ValueError(f"{where} is empty")
    top = -_header([cells for _, cells in rows[:100]], renames)[1]
    row, header = rows[top]
    typed = [_name(cell) for cell in header]
    names = [renames.get(name, name) or f"column {i}" for i, name in enumerate(typed, 1)]
    if missing := [name for name in COLUMNS if name not in names]:
        raise ValueError(
            f"{where}, row {row}: no column named {' or '.join(missing)} among "
            f"{str([cell for cell in header if cell])[:200]}. Rename it, or map the file's name "
            f'to ours: columns={{"Name in file": "{missing[0]}"}}, or --column "Name in '
            f'file={missing[0]}"'
        )
    if unused := [name for name in renames if name not in typed]:
        raise ValueError(f"{where}, row {row}: there is no column {unused[0]!r} to rename")
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{where}, row {row}: more than one column is named {twice[0]!r}")
    for number, cells in rows[:top]:
        above = dict(zip(names, cells, strict=False))
        if _whole(above.get("arm", "")) is not None and _paid(above.get("reward", "")) is not None:
            raise ValueError(f"{where}, row {number}: a visit stands above the header")

    # Files that were joined end to end repeat their header.
    frame = _frame(where, [pair for pair in rows[top + 1 :] if pair[1] != header], names)
    for name, cell in zip(names, typed, strict=True):
        if name not in COLUMNS:
            frame[name] = _numbers_or_text(frame[name], decimal_comma)
            if not cell and frame[name].isna().all():
                del frame[name]
    return _convert(where, frame)


def _frame(where: str, rows: Rows, names: list[str]) -> pd.DataFrame:
    """The cells as text, indexed by row number."""
    if not rows:
        raise ValueError(f"{where} has no rows of data")
    width = len(names)
    for row, cells in rows:
        if len(cells) != width:
            if any(cells[width:]):
                raise ValueError(f"{where}, row {row}: {len(cells)} cells for {width} columns")
            cells[:] = (cells + [""] * width)[:width]
    return pd.DataFrame([cells for _, cells in rows], [row for row, _ in rows], names)


def _whole(cell: str) -> int | None:
    value = float(cell.replace(",", ".")) if re.fullmatch(rf"\+?\d+{_DECIMALS}", cell) else 0.5
    return int(value) if value.is_integer() and value < 1e15 else None


def _paid(cell: str) -> int | None:
    value = _WORDS.get(cell.casefold(), _whole(cell))
    return value if value in (0, 1) else None


def _numbers_or_text(cells: pd.Series, decimal_comma: bool) -> pd.Series:
    """Numbers if every filled cell is plainly one (007 is not), else the text as typed."""
    cells = cells.mask(cells == "")
    number, filled = re.compile(rf"-?(0|[1-9]\d{{0,14}}){_DECIMALS}", re.ASCII), {*cells.dropna()}
    if filled and all(number.fullmatch(c) and (decimal_comma or "," not in c) for c in filled):
        return pd.to_numeric(cells.str.replace(",", "."))
    return cells


def _convert(where: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Check every cell of our four columns, and give each column its type."""
    readers: dict[str, tuple[Callable[[str], object], str]] = {
        "animal": (str, ""),
        "session": (str, ""),
        "arm": (_whole, "a whole number, 0 or more"),
        "reward": (_paid, "1 or 0, TRUE or FALSE, yes or no"),
    }
    if all(_whole(cell) is not None for cell in frame["session"].unique()):
        readers["session"] = (_whole, "")
    for name, (read, expected) in readers.items():
        values = {cell: read(cell) for cell in frame[name].unique()}
        if bad := [cell for cell, value in values.items() if value in (None, "")]:
            rows = frame.index[frame[name].isin(bad)]
            cause = f"is {bad[0]!r}, but must be {expected}" if bad[0] else "is empty"
            more = f" (the first of {len(rows):,} such rows)" if len(rows) > 1 else ""
            raise ValueError(f"{where}, row {rows[0]}: {name} {cause}{more}")
        frame[name] = frame[name].map(values)
    return frame[[*COLUMNS, *frame.columns.drop(list(COLUMNS))]].reset_index(drop=True)


def _published(folder: Path) -> pd.DataFrame:
    """Read ``animalInfo.txt``, and the headerless file of each animal that it lists."""

    def read(file: Path, names: list[str], skip: int = 0) -> pd.DataFrame:
        return _frame(str(file), list(_split(file, _decode(file, "utf-8-sig"), ","))[skip:], names)

    index = folder / "animalInfo.txt"
    if not index.is_file():
        raise ValueError(f"{folder} is a folder with no {index.name}: name a table of visits")
    info = read(index, ["animal", "sex", "group", "experiment"], skip=1)
    listed = [folder / f"an{animal}.txt" for animal in info["animal"]]
    for file in sorted({*listed, *folder.glob("an[0-9]*.txt")}):
        if not file.is_file():
            raise ValueError(f"{file} is missing, though {index.name} lists it")
        if listed.count(file) != 1:
            raise ValueError(f"{index} must list {file.name} once, not {listed.count(file)} times")
    frames = []
    for file, animal in zip(listed, info["animal"], strict=True):
        frame = read(file, ["session", "arm", "reward", "centre", "left"])
        # The last two columns name the rule's arms, and are blank before there is a rule.
        phase = (frame["centre"] == "").map({True: "exploration", False: "alternation"})
        frame = frame[list(COLUMNS[1:])].assign(animal=animal, phase=phase)
        frames.append(_convert(str(file), frame))
    return pd.concat(frames).merge(info, on="animal", how="left")
