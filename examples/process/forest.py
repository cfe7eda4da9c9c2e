"""A scikit-learn forest as an Elsewise model. Its argument is the least number of rows in a leaf.

Each draw is the mean of a few of the trees: a rough measure of doubt, not a posterior.
"""

import sys
from dataclasses import dataclass

import numpy as np
import sklearn
from elsewise_bridge import Matrix, Rows, note, serve
from sklearn.ensemble import RandomForestRegressor

TREES = 100
TREES_IN_A_DRAW = 10
LEAF_ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 3


@dataclass
class Model:
    forest: RandomForestRegressor
    noise: float


def with_ones(x: Matrix) -> Matrix:
    """So that even data without covariates has a column."""
    return np.column_stack([np.ones(len(x)), x])


def fit(rows: Rows) -> Model:
    note(f"fitted by scikit-learn {sklearn.__version__}")
    forest = RandomForestRegressor(
        TREES, min_samples_leaf=LEAF_ROWS, oob_score=True, random_state=rows.seed
    )
    forest.fit(with_ones(rows.x), rows.y, sample_weight=rows.weights)
    return Model(forest, float(np.sqrt(np.mean((rows.y - forest.oob_prediction_) ** 2))))


def predict(model: Model, x: Matrix, draws: int, seed: int) -> tuple[Matrix, float]:
    """A draw uses the same trees for every row and treatment."""
    by_tree = np.column_stack([tree.predict(with_ones(x)) for tree in model.forest.estimators_])
    if draws == 1:
        return by_tree.mean(axis=1), model.noise
    chosen = np.random.default_rng(seed).integers(TREES, size=(draws, TREES_IN_A_DRAW))
    return by_tree[:, chosen].mean(axis=2), model.noise


if __name__ == "__main__":
    serve(fit, predict, draws=True, weights=True)
