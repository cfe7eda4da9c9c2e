"""A pandas column as what an ew_typed_column holds; see <elsewise/frame.h>."""

from __future__ import annotations

import datetime
import enum
import ipaddress
import pathlib
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ._tables import from_arrow

PLAIN, FLAGS, DATES, TIMES, SINGLES = range(5)
LARGEST_EXACT_INTEGER = 2**53
EPOCH, DAY = datetime.date(1970, 1, 1), datetime.timedelta(days=1)

FLAG_TYPES = (bool, np.bool_)
NUMBER_TYPES = (Real, Decimal)
DATE_TYPES = (datetime.date, np.datetime64)
DURATION_TYPES = (datetime.timedelta, np.timedelta64)
# Their text says all that there is to say of them.
LABEL_TYPES = (
    *(str, bytes, enum.Enum, uuid.UUID, pathlib.PurePath, pd.Interval, pd.Period),
    *(ipaddress.IPv4Address, ipaddress.IPv6Address),
)


class UnreadableError(Exception):
    """Its text follows the column's name, if the column is used."""


class Texts(NamedTuple):
    codes: np.ndarray  # -1 where there is none
    levels: list[bytes]


@dataclass
class Cells:
    numbers: np.ndarray | None = None
    texts: Texts | None = None
    type: int = PLAIN
    is_category: bool = False
    unit: bytes | None = None
    utc_offsets: np.ndarray | None = None
    problem: bytes | None = None

    def spread(self, codes: np.ndarray) -> Cells:
        """Gives the cell that each code names, and a missing one for -1."""

        def take(values: np.ndarray | None, missing: float) -> Any:
            return None if values is None else np.append(values, missing)[codes]

        return replace(
            self,
            numbers=take(self.numbers, np.nan),
            texts=self.texts and self.texts._replace(codes=take(self.texts.codes, -1)),
            utc_offsets=take(self.utc_offsets, 0),
        )


def _encode(value: Any) -> bytes:
    text = value if isinstance(value, bytes) else str(value).encode(errors="replace")
    if b"\0" in text:
        raise UnreadableError("holds a null character; remove it")
    return text


def _texts(values: Any) -> Texts:
    codes, levels = pd.factorize(values)
    return Texts(codes, [_encode(level) for level in levels])


def _floats(values: Iterable[float]) -> np.ndarray:
    return np.fromiter(values, np.float64)


def _flags(numbers: np.ndarray) -> Cells:
    codes = np.nan_to_num(numbers, nan=-1).astype(np.intp)
    return Cells(numbers, Texts(codes, [b"False", b"True"]), FLAGS)


def _numbers(numbers: np.ndarray, exact: Any) -> Cells:
    """Long ids that differ could round to one number, so their digits go too."""
    long = np.flatnonzero((np.abs(numbers) >= LARGEST_EXACT_INTEGER) & np.isfinite(numbers))
    if len(long) == 0:
        return Cells(numbers)
    digits = np.full(len(numbers), None)
    digits[long] = [None if isinstance(each, float) else int(each) for each in exact[long]]
    return Cells(numbers, _texts(digits))


def _seconds(naive: pd.Series) -> np.ndarray:
    return (naive.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _timestamps(values: pd.Series) -> Cells:
    if values.dt.tz is None:
        return Cells(_seconds(values), type=DATES)
    utc, local = _seconds(values.dt.tz_convert(None)), _seconds(values.dt.tz_localize(None))
    return Cells(utc, type=DATES, utc_offsets=np.round(local - utc))


def _local_seconds(date: Any) -> float:
    if isinstance(date, np.datetime64):
        return (date - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    clock = _clock_seconds(date) if isinstance(date, datetime.datetime) else 0
    return (date.toordinal() - EPOCH.toordinal()) * 86400 + clock


def _clock_seconds(time: datetime.time | datetime.datetime) -> float:
    return 3600 * time.hour + 60 * time.minute + time.second + time.microsecond / 1e6


def _days(span: Any) -> float:
    return span / (np.timedelta64(1, "D") if isinstance(span, np.timedelta64) else DAY)


def _utc_offset(date: Any) -> float:
    offset = date.utcoffset() if isinstance(date, datetime.datetime) else None
    return offset.total_seconds() if offset else 0


def _mixture(values: np.ndarray) -> Cells:
    """Numbers stay numbers, and the rest is read as in a file."""
    others = (*FLAG_TYPES, *DURATION_TYPES)
    is_number = [isinstance(each, NUMBER_TYPES) and not isinstance(each, others) for each in values]
    numbers = np.where(is_number, values, np.nan).astype(np.float64)
    texts = np.array([_encode(each) for each in values], dtype=object)
    is_exact = np.abs(numbers) < LARGEST_EXACT_INTEGER
    return Cells(numbers, _texts(np.where(is_exact, None, texts)))


def _check_known(kind: type) -> None:
    if issubclass(kind, (*LABEL_TYPES, *FLAG_TYPES, *NUMBER_TYPES)):
        return
    if issubclass(kind, (*DATE_TYPES, *DURATION_TYPES, datetime.time)):
        return
    if issubclass(kind, Iterable):
        raise UnreadableError(f"holds a {kind.__name__}; give one value a cell, or `exclude` it")
    raise UnreadableError(
        f"holds the type '{kind.__name__}', which Elsewise does not know; convert it to numbers, "
        "text or dates, or `exclude` it"
    )


def _objects(values: np.ndarray) -> Cells:
    """None of them is missing."""
    kinds = sorted(set(map(type, values)), key=str)
    for kind in kinds:
        _check_known(kind)

    def all_are(classes: Any) -> bool:
        return all(issubclass(kind, classes) for kind in kinds)

    if all_are((str, bytes)):
        return Cells(texts=_texts(values))
    if all_are(FLAG_TYPES):
        return _flags(values.astype(np.float64))
    if all_are(DURATION_TYPES):
        return Cells(_floats(map(_days, values)), unit=b"days")
    if all_are(NUMBER_TYPES):
        return _numbers(values.astype(np.float64), values)
    if all_are(DATE_TYPES):
        offsets = _floats(map(_utc_offset, values))
        seconds = _floats(map(_local_seconds, values)) - offsets
        return Cells(seconds, type=DATES, utc_offsets=offsets)
    if all_are(datetime.time):
        return Cells(_floats(map(_clock_seconds, values)), type=TIMES)
    return _mixture(values)


def _category(values: pd.Series) -> Cells:
    levels = pd.Series(values.cat.categories)
    cells = _typed(levels)
    if cells.unit:
        cells = _typed(levels.map(str))
    return replace(cells.spread(values.cat.codes.to_numpy()), is_category=True)


def _typed(values: pd.Series) -> Cells:
    if isinstance(values.dtype, pd.ArrowDtype):
        values = from_arrow(values.array.__arrow_array__())
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    # Weeks, quarters and years have labels that are no dates.
    if isinstance(values.dtype, pd.PeriodDtype) and values.array.freqstr[0] not in "WQYA":
        values = values.dt.start_time
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _category(values)
    kind = values.dtype.kind
    if kind == "M":
        return _timestamps(values)
    if kind == "m":
        return Cells(values.to_numpy() / np.timedelta64(1, "D"), unit=b"days")
    if kind in "biuf":
        numbers = values.to_numpy(dtype=np.float64, na_value=np.nan)
        if kind == "f":
            return Cells(numbers, type=SINGLES if values.dtype.itemsize == 4 else PLAIN)
        return _flags(numbers) if kind == "b" else _numbers(numbers, values.array)
    objects = values.to_numpy(dtype=object)
    present = ~pd.isna(objects) & np.array([each is not np.ma.masked for each in objects], bool)
    return _objects(objects[present]).spread(np.where(present, present.cumsum() - 1, -1))


def cells_of(values: pd.Series) -> Cells:
    try:
        return _typed(values)
    except UnreadableError as error:
        problem = str(error)
    except ArithmeticError:
        problem = "holds a number that no float can hold; correct it, or `exclude` the column"
    return Cells(np.full(len(values), np.nan), problem=problem.encode())
