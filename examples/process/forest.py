"""A scikit-learn forest as an Elsewise model. The protocol is in docs/bridges.md.

Each draw is the mean of a few of the trees: a rough measure of doubt, not a posterior.
"""

import pickle
import sys
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor

Matrix: TypeAlias = NDArray[np.float64]

TREES = 100
TREES_IN_A_DRAW = 10

requests, replies = sys.stdin.buffer, sys.stdout.buffer
sys.stdout = sys.stderr  # so that a stray print cannot pass for a reply


@dataclass
class Model:
    forest: RandomForestRegressor
    noise: float


def fit(x: Matrix, y: Matrix, seed: int) -> Model:
    forest = RandomForestRegressor(TREES, min_samples_leaf=3, oob_score=True, random_state=seed)
    forest.fit(x, y)
    return Model(forest, float(np.sqrt(np.mean((y - forest.oob_prediction_) ** 2))))


def predict(model: Model, x: Matrix, draws: int, seed: int) -> Matrix:
    """Gives rows x draws means. A draw uses the same trees for every row and treatment."""
    by_tree = np.column_stack([tree.predict(x) for tree in model.forest.estimators_])
    if draws == 1:
        return np.asarray(by_tree.mean(axis=1, keepdims=True))
    chosen = np.random.default_rng(seed).integers(TREES, size=(draws, TREES_IN_A_DRAW))
    return np.asarray(by_tree[:, chosen].mean(axis=2))


def read_rows(count: int) -> Matrix:
    """A column of ones goes first, so that even data without covariates has a column."""
    lines = (requests.readline().strip() for _ in range(count))
    return np.array([[1.0, *map(float, line.split(b",") if line else [])] for line in lines])


def reply(line: str, data: bytes = b"") -> None:
    replies.write(line.encode() + b"\n" + data)
    replies.flush()


def main() -> None:
    _, _, features, dummies, *_ = requests.readline().split()
    for _ in range(int(features) + int(dummies)):
        requests.readline()  # the columns' names
    reply("ready 1 draws")

    while line := requests.readline():
        word, *rest = line.decode().split()
        count, *numbers = map(int, rest)
        if word == "fit":
            rows = read_rows(count)
            model = fit(rows[:, :-1], rows[:, -1], seed=numbers[0])
            state = pickle.dumps(model)
            reply(f"state {len(state)}", state)
        elif word == "load":
            model = pickle.loads(requests.read(count))
            reply("loaded")
        elif word == "predict":
            for means in predict(model, read_rows(count), draws=numbers[0], seed=numbers[1]):
                reply(",".join(map(str, [*means.tolist(), model.noise])))


if __name__ == "__main__":
    main()
