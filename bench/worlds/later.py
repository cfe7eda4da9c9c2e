"""Worlds written after most of the design of `auto`. They prompted its last changes."""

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


def churn(random: Random, rows: int) -> People:
    tenure, plan = random.exponential(20, rows), random.integers(0, 3, rows)
    calls, others = random.poisson(1.5, rows), random.normal(size=(rows, 4))
    risk = -0.4 - 0.04 * tenure + 0.35 * calls + 0.5 * (plan == 0) + 0.2 * others[:, 0]
    treated = logistic(risk - 1.2 * ((tenure < 12) & (calls > 0)) + 0.3 * (plan == 2))
    x = np.column_stack([tenure, plan == 0, plan == 1, plan == 2, calls, others])
    return People(x, logistic(-0.8 + 0.3 * calls), logistic(risk), treated, bernoulli(random))


def claims(random: Random, rows: int) -> People:
    x = np.column_stack([random.uniform(18, 80, rows), correlated(random, rows, 7, 0.3)])
    rate = np.exp(-1 + (x[:, 0] - 50) ** 2 / 1500 + 0.4 * x[:, 1] - 0.2 * x[:, 2] + 0.2 * x[:, 3])

    def filed(mean: Array) -> Array:
        return (random.poisson(mean / 0.7) * (random.random(rows) < 0.7)).astype(float)

    treated = rate * np.where(x[:, 0] < 35, 0.4, 0.85)
    return People(x, logistic(0.5 * x[:, 1] - (x[:, 0] - 50) / 40), rate, treated, filed)


def earnings(random: Random, rows: int) -> People:
    earlier = lognormal(random, 0.8, rows) * 20000 * (random.random(rows) < 0.75)
    school, age = random.integers(8, 18, rows), random.integers(18, 56, rows)
    control = 3000 + 0.7 * earlier + 600 * (school - 8) + 80 * (age - 18)

    def earned(mean: Array) -> Array:
        return mean * random.gamma(2, 0.5, rows) * (random.random(rows) < 0.85) / 0.85

    x = np.column_stack([earlier, school, age, random.random((rows, 3)) < 0.4])
    treated = control + 1000 + 4000 * (school < 12)
    return People(x, logistic(-0.3 - earlier / 30000), control, treated, earned)


def network(random: Random, rows: int) -> People:
    """Both surfaces are random networks, in which every column plays a part."""
    fixed, x = np.random.default_rng(1), random.normal(size=(rows, 8))
    hidden = np.tanh(x @ fixed.normal(size=(8, 12)) / 2 + fixed.normal(size=12) / 2)
    control, effect = hidden @ fixed.normal(size=12) * 0.7, hidden[:, :4] @ fixed.normal(size=4)
    return People(x, logistic(hidden[:, 0]), control, control + 0.7 * effect, normal(random, 1))


def constant_with_outliers(random: Random, rows: int) -> People:
    x = random.uniform(-2, 2, (rows, 12))
    control = np.abs(x[:, 0]) * x[:, 1] + np.exp(x[:, 2] / 2) + (x[:, 3] > 1) + x[:, 4] / 2

    def outcome(mean: Array) -> Array:
        return mean + random.standard_t(3, rows)

    return People(x, logistic(0.6 * x[:, 2] - 0.4 * x[:, 4]), control, control + 0.8, outcome)


def small_trial(random: Random, rows: int) -> People:
    x = correlated(random, rows, 10, 0.4)
    x[:, 6:] = x[:, 6:] > 0
    control = 50 + 6 * x[:, 0] + 3 * np.minimum(x[:, 1], 0.5) - 2 * x[:, 2] + 3 * x[:, 6]
    effect = 2 + 5 * x[:, 7] * logistic(2 * x[:, 0])
    return People(x, np.full(rows, 0.25), control, control + effect, normal(random, 4))


WORLDS = [
    World(2500, churn),
    World(2500, claims),
    World(2000, earnings),
    World(1500, network),
    World(1200, constant_with_outliers),
    World(500, small_trial),
]
