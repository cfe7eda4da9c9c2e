"""Worlds in which several columns act together, on the treatment, the outcome or both."""

import numpy as np
from worlds.world import (
    Array,
    People,
    Random,
    World,
    bernoulli,
    correlated,
    logistic,
    lognormal,
    normal,
)


def guideline(random: Random, rows: int) -> People:
    """One rule says whom the drug helps, and doctors mostly follow it."""
    x = correlated(random, rows, 10, 0.2)
    x[:, 7:] = x[:, 7:] > 0.5
    indicated = ((x[:, 0] > 0.2) & (x[:, 2] < 0.5)) | (x[:, 4] > 1)
    risk = -0.6 + 0.5 * x[:, 1] + 0.4 * x[:, 7] + 0.6 * indicated
    treated = logistic(risk - 1.4 * indicated)
    return People(x, 0.25 + 0.5 * indicated, logistic(risk), treated, bernoulli(random))


def confounding_product(random: Random, rows: int) -> People:
    """A smooth product of two columns confounds a small effect."""
    x = correlated(random, rows, 10, 0.1)
    product = np.sin(1.5 * x[:, 0]) * np.tanh(x[:, 3] + 0.3)
    control = 1.5 * product + 0.5 * x[:, 1] + 0.3 * x[:, 5] ** 2
    effect = 0.2 + 0.1 * x[:, 1]
    return People(x, logistic(2 * product), control, control + effect, normal(random, 1))


def eligibility(random: Random, rows: int) -> People:
    """Either of two pairs of conditions makes a place on a course likely, but not its use."""
    x = np.column_stack([random.random((rows, 6)), random.random((rows, 6)) < 0.4])
    eligible = ((x[:, 0] < 0.4) & (x[:, 6] == 1)) | ((x[:, 1] > 0.6) & (x[:, 2] > 0.4))
    control = 2 * x[:, 0] + np.sqrt(x[:, 3]) - 1.2 * eligible + 0.5 * x[:, 7]
    effect = 0.4 + 0.8 * x[:, 4] * x[:, 8]
    return People(x, 0.15 + 0.6 * eligible, control, control + effect, normal(random, 1))


def self_selection(random: Random, rows: int) -> People:
    """People choose by what they stand to gain, which levels off along a mix of columns."""
    x = correlated(random, rows, 12, 0.3)
    gain = np.maximum(0.7 * x[:, 0] - 0.5 * x[:, 3] + 0.5 * x[:, 6], -0.2)
    control = x[:, 1] + 0.5 * np.cos(2 * x[:, 2]) + 0.4 * x[:, 0] + 0.3 * x[:, 8] * x[:, 9]
    return People(x, logistic(1.2 * gain - 0.5), control, control + gain, normal(random, 1.2))


def body_mass(random: Random, rows: int) -> People:
    """Risk and benefit follow a ratio of two columns."""
    height, age = random.normal(1.7, 0.1, rows), random.integers(30, 80, rows)
    index = 27 * lognormal(random, 0.18, rows)
    x = np.column_stack([height, index * height**2, age, correlated(random, rows, 5, 0.3)])
    risk = -1.3 + 0.12 * (index - 27) + (age - 55) / 25 + 0.3 * x[:, 3]
    treated = logistic(risk - logistic(index - 29))
    return People(x, logistic((index - 29) / 6), logistic(risk), treated, bernoulli(random))


def nearest_clinic(random: Random, rows: int) -> People:
    """The effect fades with the distance from a place on a map."""
    x = random.uniform(-1, 1, (rows, 8))
    near = np.exp(-3 * ((x[:, 0] - 0.3) ** 2 + (x[:, 1] + 0.2) ** 2))
    control = x[:, 0] + np.abs(x[:, 2]) + np.maximum(x[:, 3], x[:, 4]) + near
    return People(x, 0.3 + 0.4 * near, control, control + 1.5 * near, normal(random, 1))


def survey_scales(random: Random, rows: int) -> People:
    """Answers from 1 to 5, with a faint effect that several of them nudge."""
    x = np.clip(np.round(3 + 1.1 * correlated(random, rows, 16, 0.5)), 1, 5)
    control = (x[:, :6].mean(1) - 3) + 0.4 * (x[:, 8] == 5) - 0.3 * (x[:, 10] <= 2)
    effect = 0.25 + 0.15 * (x[:, [1, 7, 12, 14]].mean(1) - 3)
    propensity = logistic(0.4 * (x[:, 0] - 3) + 0.3 * (x[:, 8] - 3))
    return People(x, propensity, control, control + effect, normal(random, 0.8))


def clicks(random: Random, rows: int) -> People:
    """A large trial, in which one narrow group responds."""
    x = np.column_stack([random.poisson(3, rows), random.random((rows, 8))])
    rate = np.exp(-0.5 + 0.4 * np.log1p(x[:, 0]) + x[:, 1] - 0.6 * (x[:, 2] > 0.7))
    keen = (x[:, 0] >= 3) & (x[:, 3] > 0.4) & (x[:, 4] < 0.6)

    def clicked(mean: Array) -> Array:
        return random.poisson(mean).astype(float)

    return People(x, np.full(rows, 0.5), rate, rate * (1.05 + 0.5 * keen), clicked)


WORLDS = [
    World(3000, guideline),
    World(2000, confounding_product),
    World(2000, eligibility),
    World(1500, self_selection),
    World(3000, body_mass),
    World(1500, nearest_clinic),
    World(1500, survey_scales),
    World(4000, clicks),
]
