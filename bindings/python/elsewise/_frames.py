"""Between pandas and the frames of <elsewise/frame.h>."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ._errors import InputError

LARGEST_EXACT_INTEGER = 2**53
COUNTING_COLUMNS = ("row", "replicate")


class Column(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("numbers", ctypes.POINTER(ctypes.c_double)),
        ("texts", ctypes.POINTER(ctypes.c_char_p)),
    )


class Frame(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_uint32),
        ("column_stride", ctypes.c_uint32),
        ("row_count", ctypes.c_int64),
        ("column_count", ctypes.c_int64),
        ("columns", ctypes.POINTER(Column)),
    )


def as_table(data: Any) -> pd.DataFrame:
    """An array's columns are named x0, x1 and so on. A dict of single values is one row."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas"):
        return data.to_pandas()
    if isinstance(data, dict) and not any(map(types.is_list_like, data.values())):
        return pd.DataFrame([data])
    if isinstance(data, dict) or getattr(getattr(data, "dtype", None), "names", None):
        return pd.DataFrame(data)
    if np.ndim(data) not in (1, 2):
        raise InputError(
            f"the data is a {type(data).__name__} of {np.ndim(data)} dimensions; give a data "
            "frame, or an array with a row for each person"
        )
    return pd.DataFrame(data).rename(columns=lambda name: f"x{name}" if name != str(name) else name)


def numbered_categories(table: pd.DataFrame) -> list[str]:
    """The categories that would otherwise be read as amounts. One of 0 and 1 is a flag."""
    names = []
    for name, kind in table.dtypes.items():
        if isinstance(kind, pd.CategoricalDtype):
            numbers = pd.to_numeric(pd.Series(kind.categories.astype(str)), errors="coerce")
            if numbers.notna().all() and not numbers.isin([0, 1]).all():
                names.append(str(name))
    return names


def _encode(value: Any, name: str) -> bytes:
    if types.is_list_like(value):
        raise InputError(f"column '{name}' holds a {type(value).__name__}; give one value a cell")
    text = value if isinstance(value, bytes) else str(value).encode(errors="replace")
    if b"\0" in text:
        raise InputError(f"column '{name}' holds a null character; remove it")
    return text


def _numbers(values: pd.Series) -> np.ndarray | None:
    """None for a column that goes as text."""
    if types.is_timedelta64_dtype(values):
        values = values / pd.Timedelta(days=1)
    if not types.is_float_dtype(values) and not types.is_integer_dtype(values):
        return None
    numbers = np.ascontiguousarray(values.to_numpy(dtype=np.float64, na_value=np.nan))
    # Long ids that differ could round to one number.
    if types.is_integer_dtype(values) and (np.abs(numbers) >= LARGEST_EXACT_INTEGER).any():
        return None
    return numbers


def _texts(values: pd.Series, name: str) -> tuple[np.ndarray, Any]:
    """Each cell's address, and the different texts that those point to."""
    try:
        codes, levels = pd.factorize(values)
    except TypeError as error:
        raise InputError(f"column '{name}' holds an {error}; give one value a cell") from None
    if isinstance(levels, pd.DatetimeIndex):
        levels = levels.tz_convert(None) if levels.tz else levels
        days = (levels == levels.normalize()).all()
        levels = levels.strftime("%Y-%m-%d" if days else "%Y-%m-%d %H:%M:%S")
    # A missing value has the code -1, and so takes the last address, which is null.
    texts = (ctypes.c_char_p * (len(levels) + 1))(*(_encode(level, name) for level in levels))
    return np.frombuffer(texts, dtype=np.uintp)[codes], texts


def to_frame(table: pd.DataFrame) -> Frame:
    """The frame keeps its memory alive. Columns of doubles are not copied."""
    columns, memory = (Column * table.shape[1])(), []
    for column, (label, values) in zip(columns, table.items()):
        name = str(label)
        column.name = _encode(name, name)
        if values.dtype.name == "object":
            values = values.infer_objects()
        if (numbers := _numbers(values)) is not None:
            column.numbers = numbers.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
            memory.append((numbers, None))
        else:
            memory.append(_texts(values, name))
            column.texts = memory[-1][0].ctypes.data_as(ctypes.POINTER(ctypes.c_char_p))
    frame = Frame(ctypes.sizeof(Frame), ctypes.sizeof(Column), len(table), len(columns), columns)
    frame.memory = memory
    return frame


def _decode(text: bytes | None) -> str | None:
    return None if text is None else text.decode(errors="replace")


def from_frame(frame: Frame) -> pd.DataFrame:
    count = frame.row_count
    table: dict[str, Any] = {}
    for j in range(frame.column_count):
        address = ctypes.addressof(frame.columns.contents) + j * frame.column_stride
        column = Column.from_address(address)
        name = column.name.decode()
        if column.numbers:
            numbers = np.frombuffer(ctypes.string_at(column.numbers, 8 * count))
            table[name] = numbers.astype(np.int64 if name in COUNTING_COLUMNS else np.float64)
        else:
            table[name] = np.array([_decode(text) for text in column.texts[:count]], dtype=object)
    return pd.DataFrame(table)
