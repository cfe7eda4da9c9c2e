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
from ._frames import as_table

Component = str | Mapping[str, Any]
Components = str | Iterable[Component] | Mapping[str, Component]

# These name a column, so its values may be given in place of the name.
ROLES = ("treatment", "dose", "outcome", "weights", "cluster", "propensity", "instrument")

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


def add_role_columns(data: Any, options: dict[str, Any]) -> pd.DataFrame:
    """Where an option holds values, makes them a column, and leaves its name in the option."""
    table = as_table(data).copy(deep=False)
    index = data.index if isinstance(data, (pd.DataFrame, pd.Series)) else None
    for role in ROLES:
        values = options.get(role)
        if isinstance(values, list) and len(values) == len(table) > table.shape[1]:
            values = np.array(values)  # too many to be names
        if not isinstance(values, (np.ndarray, pd.Series)):
            continue
        if values.shape not in ((len(table),), (len(table), 1)):
            raise InputError(
                f"'{role}' has the shape {values.shape}, and the data has {len(table)} rows; give "
                "a column's name, or one value a row"
            )
        if isinstance(values, np.ndarray):
            values = pd.Series(values.ravel())
        elif index is None:
            index = values.index
        elif not values.index.equals(index):
            raise InputError(
                f"the index of '{role}' differs from that of the other data, so their rows may not "
                "match; align them, or give its `.to_numpy()` to pair them by position"
            )
        values = values.set_axis(table.index)
        # A column of the table, given by value, must not become a covariate as well.
        name = role if values.name is None else values.name
        while name in table.columns and not table[name].equals(values):
            name = f"{name}_"
        table[name] = values
        options[role] = str(name)
    return table
