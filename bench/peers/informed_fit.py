"""How near the Bayes floor any fit could come on worlds like the dataset `customers`.

The floor knows the whole generator. This fit is told all of it but the outcome's coefficients:
the confounders' distribution, how they are measured, how they assign the flags, the noise, the form
of the returns, and the prior that the coefficients were drawn from. It takes their posterior mode,
searching from the true values. The worlds are further draws, by plugins/datasets/customers' formulas.

usage: informed_fit.py [ROWS] [DRAWS OF EACH KIND OF WORLD]
"""

import itertools
import sys
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

FLAGS, TRAITS, ASSIGNMENT_NOISE = 10, 3, 1.8
POINTS, POINTS_A_ROW, STEPS = 16384, 256, 8
SHAPES, RETURNS = ("skewed", "segments", "heavy"), ("constant", "capped", "diluted")


def draw_traits(draw: np.random.Generator, shape: str, count: int) -> np.ndarray:
    normal = 0.2**0.5 * draw.normal(size=(count, 1)) + 0.8**0.5 * draw.normal(size=(count, TRAITS))
    if shape == "skewed":
        skew = np.exp(0.36)
        return (np.exp(0.6 * normal) - skew**0.5) / (skew * (skew - 1)) ** 0.5
    if shape == "heavy":
        return normal * np.sqrt(3 / draw.chisquare(5, (count, 1)))
    segments = draw.choice(4, count, p=draw.dirichlet([4] * 4))
    return draw.normal(size=(4, TRAITS))[segments] + 0.4 * normal


def with_ones(traits: np.ndarray) -> np.ndarray:
    return np.concatenate([np.ones((*traits.shape[:-1], 1)), traits], axis=-1)


def points_given(
    x: np.ndarray, t: np.ndarray, points: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Equally weighted draws of each row's traits, given its covariates and flags."""
    on, off = log_ndtr(scores), log_ndtr(-scores)
    terms = np.c_[points, on - off, off.sum(1) - (points**2).sum(1) / 2]
    steps = (np.arange(POINTS_A_ROW) + 0.5) / POINTS_A_ROW
    chosen = []
    for row in np.c_[x, t, np.ones(len(x))]:
        logs = terms @ row
        reached = np.cumsum(np.exp(logs - logs.max()))
        chosen.append(np.searchsorted(reached, steps * reached[-1]))
    return with_ones(points)[np.array(chosen)]


@dataclass(frozen=True)
class Outcome:
    """Row 0 of the coefficients is the base, and each other row a flag's effect and slopes."""

    returns: str
    coefficients: np.ndarray

    def shares(self, t: np.ndarray) -> np.ndarray:
        others = np.maximum(t.sum(1, keepdims=True) - 1, 0)
        return t / (1 + 0.12 * others * (self.returns == "diluted"))

    def lift(self, z: np.ndarray, t: np.ndarray) -> np.ndarray:
        total = np.einsum("ipj,ij->ip", z, self.shares(t) @ self.coefficients[1:])
        return 3 * np.tanh(total / 3) if self.returns == "capped" else total

    def explain(self, z: np.ndarray, t: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points' weights given the outcome, and each row's score."""
        lift = self.lift(z, t)
        errors = y[:, None] - lift - z @ self.coefficients[0]
        weights = np.exp(((errors**2).min(1, keepdims=True) - errors**2) / 2)
        weights /= weights.sum(1, keepdims=True)
        slope = 1 - (lift / 3) ** 2 * (self.returns == "capped")
        of_base = np.einsum("ip,ipj->ij", weights * errors, z)
        of_lift = np.einsum("ip,ipj->ij", weights * errors * slope, z)
        of_flags = self.shares(t)[:, :, None] * of_lift[:, None]
        return weights, np.c_[of_base, of_flags.reshape(len(y), -1)]


def ratio_to_floor(draw: np.random.Generator, rows: int, shape: str, returns: str) -> float:
    first = np.arange(TRAITS) == 0
    assignment = 1.3 * (0.8 * draw.normal(size=(FLAGS, TRAITS)) + 0.5 * first)
    thresholds = draw.normal(-1, 0.8, FLAGS)
    centre = np.r_[[np.r_[0, first]], np.c_[np.full(FLAGS, 0.5), 0.1 * assignment]]
    spread = np.array([[1e-6] + [0.7] * TRAITS] + [[0.4] + [0.25] * TRAITS] * FLAGS)
    truth = Outcome(returns, draw.normal(centre, spread))

    traits, points = np.split(draw_traits(draw, shape, rows + POINTS), [rows])
    x = traits + draw.normal(size=traits.shape)
    t = draw.normal(traits @ assignment.T + thresholds, ASSIGNMENT_NOISE) > 0
    own = with_ones(traits)[:, None]
    y = draw.normal(truth.lift(own, t) + own @ truth.coefficients[0])[:, 0]
    z = points_given(x, t, points, (points @ assignment.T + thresholds) / ASSIGNMENT_NOISE)

    fit, precision = truth, spread.ravel() ** -2
    for _ in range(STEPS):
        scores = fit.explain(z, t, y)[1]
        gradient = scores.sum(0) - precision * (fit.coefficients - centre).ravel()
        step = np.linalg.solve(scores.T @ scores + np.diag(precision), gradient)
        fit = Outcome(returns, fit.coefficients + 0.8 * step.reshape(centre.shape))

    asked = draw.integers(2, size=t.shape)

    def error(model: Outcome) -> float:
        effects = (model.explain(z, t, y)[0] * model.lift(z, asked)).sum(1)
        return float(np.sqrt(np.mean((effects - truth.lift(own, asked)[:, 0]) ** 2)))

    return error(fit) / error(truth)


def main(rows: int = 3000, draws: int = 6) -> None:
    draw, everything = np.random.default_rng(1), []
    for returns in RETURNS:
        worlds = itertools.product(SHAPES, range(draws))
        ratios = [ratio_to_floor(draw, rows, shape, returns) for shape, _ in worlds]
        print(f"{returns}: {np.mean(ratios):.2f}, at worst {max(ratios):.2f}", flush=True)
        everything += ratios
    error = np.std(everything, ddof=1) / len(everything) ** 0.5
    print(f"{len(everything)} worlds: {np.mean(everything):.2f} ± {error:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
