"""Serves a Python model to Elsewise. Copy this file beside your script; see docs/bridges.md."""

import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix: TypeAlias = NDArray[np.float64]
Model = TypeVar("Model")

_requests, _replies = sys.stdin.buffer, sys.stdout.buffer
sys.stdout = sys.stderr  # so that a stray print cannot pass for a reply


@dataclass
class Column:
    kind: str  # number, flag, level, missing, treatment or outcome
    name: str  # in the user's file
    level: str  # the value that is coded as 1, or ""


@dataclass
class Rows:
    """Training rows. `x` has the features, then a 0/1 column for each treatment."""

    x: Matrix
    y: Matrix
    columns: list[Column]  # of x
    outcome: Column
    binary: bool
    weights: Matrix | None
    clusters: NDArray[np.int64] | None
    seed: int


def _reply(line: str, data: bytes = b"") -> None:
    _replies.write(line.encode() + b"\n" + data)
    _replies.flush()


def _read_line() -> str:
    return _requests.readline().decode(errors="replace").removesuffix("\n")


def _read_numbers(count: int) -> Matrix:
    lines = (_read_line() for _ in range(count))
    return np.array([line.split(",") if line else [] for line in lines], dtype=np.float64)


def progress(done: float) -> None:
    """Says how much of a fit is done, from 0 to 1."""
    _reply(f"progress {float(done)}")


def note(text: str) -> None:
    """Adds a line to the run's notes, such as a library's version."""
    _reply("note " + " ".join(text.split()))


def serve(
    fit: Callable[[Rows], Model],
    predict: Callable[[Model, Matrix, int, int], tuple[ArrayLike, ArrayLike]],
    *,
    draws: bool = False,
    weights: bool = False,
) -> None:
    """Answers requests until they end. Set `weights` if `fit` honours them.

    `predict(model, x, draws, seed)` gives the expected outcomes (rows, or rows x draws) and the
    outcome's standard deviation about them (one number, or one a row).
    """
    _, _, features, dummies, _, outcome_kind = _read_line().split()
    width = int(features) + int(dummies)
    for _ in range(width):
        _read_line()  # the names, which `columns` gives again
    _reply(f"ready 1 {'draws' if draws else 'point'} columns clusters{' weights' * weights}")
    columns = [Column(*_read_line().split("\t")) for _ in range(int(_read_line().split()[1]))]

    while line := _read_line():
        request, count, *rest = line.split()
        if request == "fit":
            table = _read_numbers(int(count))
            extra = dict(zip(rest[1:], table[:, width + 1 :].T, strict=True))
            rows = Rows(
                x=table[:, :width],
                y=table[:, width],
                columns=columns[:-1],
                outcome=columns[-1],
                binary=outcome_kind == "binary",
                weights=extra.get("weights"),
                clusters=extra["clusters"].astype(np.int64) if "clusters" in extra else None,
                seed=int(rest[0]),
            )
            model = fit(rows)
            state = pickle.dumps(model)
            _reply(f"state {len(state)}", state)
        elif request == "load":
            model = pickle.loads(_requests.read(int(count)))
            _reply("loaded")
        elif request == "predict":
            x = _read_numbers(int(count))
            means, noise = predict(model, x, int(rest[0]), int(rest[1]))
            answers = np.column_stack([np.asarray(means), np.broadcast_to(noise, len(x))])
            _reply("\n".join(",".join(map(repr, answer)) for answer in answers.tolist()))
