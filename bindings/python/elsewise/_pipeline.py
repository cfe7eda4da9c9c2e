"""Python's arguments as the YAML that the library reads."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._errors import InputError
from ._tables import as_series, as_table, shape_of

Component = str | Mapping[str, Any]
Components = str | Iterable[Component] | Mapping[str, Component]

# JSON leaves these bare, but YAML forbids them or ends a line at them.
UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, (set, frozenset)):
        value = sorted(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value


def to_yaml(value: Any) -> bytes:
    """A key whose value is None is left out."""
    text = json.dumps(_plain(value), ensure_ascii=False, default=str)
    escaped = UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return escaped.encode(errors="surrogateescape")


def labelled(components: Components | None) -> Mapping[str, Component] | None:
    """Labels each component with its plugin's name, unless it has a label."""
    if components is None or (isinstance(components, Mapping) and "use" not in components):
        return components or None
    labels: dict[str, Component] = {}
    for component in [components] if isinstance(components, (str, Mapping)) else components:
        use = component.get("use", "") if isinstance(component, Mapping) else component
        label = os.path.basename(str(use)).removesuffix(".so")
        if label in labels:
            raise InputError(f"'{label}' is given twice; give a dict, with a label for each")
        labels[label] = component
    return labels or None


def _holds_values(option: Any, table: pd.DataFrame) -> bool:
    """Otherwise it is a plain value or a list of them, such as columns' names."""
    if isinstance(option, (list, tuple, range, pd.Index)):
        return len(option) == len(table) > table.shape[1]  # too many to be names
    if not hasattr(option, "__array__") or np.isscalar(option):
        return False
    shape = shape_of(option)
    if len(shape) != 1 or shape == (len(table),):
        return True
    return not all(isinstance(each, str) and each in table.columns for each in option)


def add_role_columns(data: Any, options: dict[str, Any]) -> pd.DataFrame:
    """Where an option holds values, makes them a column, and leaves its name in the option."""
    table = as_table(data).copy(deep=False)
    index = data.index if isinstance(data, (pd.DataFrame, pd.Series)) else None
    for role, given in list(options.items()):
        if role == "missing" or not _holds_values(given, table):  # its values are codes
            continue
        if isinstance(given, list) and isinstance(given[0], (list, tuple, np.ndarray)):
            given = np.array(given, dtype=object)
        if (shape := shape_of(given)) not in ((len(table),), (len(table), 1)):
            raise InputError(
                f"'{role}' has the shape {shape}, and the data has {len(table)} rows; give "
                "a column's name, or one value a row"
            )
        values = as_series(given)
        if isinstance(given, (pd.DataFrame, pd.Series)):
            index = values.index if index is None else index
            if not values.index.equals(index):
                raise InputError(
                    f"the index of '{role}' differs from that of the other data, so their rows may "
                    "not match; align them, or give its `.array` to pair them by position"
                )
        values = values.set_axis(table.index)
        # A column of the table, given by value, must not become a covariate as well.
        name = role if values.name is None else values.name
        while name in table.columns and not table[name].equals(values):
            name = f"{name}_"
        table[name] = values
        options[role] = str(name)
    return table
