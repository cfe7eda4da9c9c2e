"""The worlds that were in view while `auto` was designed."""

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


def binary_rules(random: Random, rows: int) -> People:
    x = random.random((rows, 10))
    control = 0.2 + 0.35 * (x[:, 0] > 0.6) + 0.15 * (x[:, 1] < 0.3)
    effect = 0.3 * ((x[:, 2] > 0.5) & (x[:, 3] < 0.7)) - 0.15 * (x[:, 4] > 0.75)
    propensity = 0.3 + 0.4 * (x[:, 0] > 0.5)
    return People(x, propensity, control, control + effect, bernoulli(random))


def rare_small_arm(random: Random, rows: int) -> People:
    x = correlated(random, rows, 8, 0.3)
    x[:, 5:] = x[:, 5:] > 0.4
    risk = -4 + 0.6 * x[:, 0] + 0.4 * x[:, 1] - 0.5 * x[:, 5] + 0.2 * x[:, 2]
    treated = logistic(risk + 0.5 + 0.3 * x[:, 6])
    return People(x, logistic(2 + 0.3 * x[:, 0]), logistic(risk), treated, bernoulli(random))


def long_tailed_costs(random: Random, rows: int) -> People:
    x = correlated(random, rows, 8, 0.2)
    log_cost = 7 + 0.5 * x[:, 0] + 0.3 * np.abs(x[:, 1]) + 0.4 * (x[:, 2] > 0) + 0.15 * x[:, 3]
    treated = np.exp(log_cost - 0.3 + 0.2 * np.tanh(x[:, 4]))
    propensity = logistic(0.6 * x[:, 0] - 0.3 * x[:, 3])
    x[:, 0] = 30000 * np.exp(0.7 * x[:, 0])
    return People(
        x, propensity, np.exp(log_cost), treated, lambda mean: mean * lognormal(random, 1, rows)
    )


def mostly_zero(random: Random, rows: int) -> People:
    x = correlated(random, rows, 8, 0.2)
    buys = -2.4 + 0.7 * x[:, 0] - 0.4 * x[:, 1]
    basket = np.exp(3.5 + 0.3 * x[:, 2])

    def spend(mean: Array) -> Array:
        return (random.random(rows) < mean / basket) * basket * lognormal(random, 0.7, rows)

    treated = logistic(buys + 0.9 * (x[:, 3] > 0)) * basket
    return People(x, np.full(rows, 0.5), logistic(buys) * basket, treated, spend)


def counts(random: Random, rows: int) -> People:
    x = random.uniform(-1, 1, (rows, 12))
    rate = np.exp(0.8 + 0.8 * x[:, 0] + 0.5 * np.sin(3 * x[:, 1]) + 0.5 * x[:, 2] * x[:, 3])

    def visits(mean: Array) -> Array:
        return random.poisson(mean * random.gamma(4, 1 / 4, rows)).astype(float)

    treated = rate + 1.5 * logistic(4 * x[:, 4])
    return People(x, logistic(x[:, 0] + 0.5 * x[:, 4]), rate, treated, visits)


def no_effect(random: Random, rows: int) -> People:
    x = correlated(random, rows, 15, 0.5)
    mean = 2 * np.sin(x[:, 0]) + x[:, 1] ** 2 / 2 + x[:, 2] * x[:, 3] / 2 + x[:, 4:9].sum(1) / 4
    return People(x, logistic(0.8 * x[:, 0] + 0.4 * x[:, 5]), mean, mean, normal(random, 1))


def sparse_wide(random: Random, rows: int) -> People:
    x = correlated(random, rows, 50, 0.3)
    control = x[:, 3] + np.maximum(x[:, 10] + x[:, 11], 0) - 0.7 * x[:, 30]
    effect = 2.0 * (x[:, 20] > 0.8)
    return People(x, logistic(0.7 * x[:, 3]), control, control + effect, normal(random, 1.5))


def smooth(random: Random, rows: int) -> People:
    """The effect of Wager and Athey (2018) on the surface of Friedman (1991)."""
    x = random.random((rows, 8))
    level = np.sin(np.pi * x[:, 0] * x[:, 1]) + 2 * (x[:, 2] - 0.5) ** 2 + x[:, 3] + x[:, 4] / 2
    effect = (1 + logistic(20 * (x[:, 0] - 1 / 3))) * (1 + logistic(20 * (x[:, 1] - 1 / 3)))
    propensity = np.clip(np.sin(np.pi * x[:, 0] * x[:, 1]), 0.1, 0.9)
    return People(x, propensity, 2 * level - effect / 2, 2 * level + effect / 2, normal(random, 1))


def stepped(random: Random, rows: int) -> People:
    x = correlated(random, rows, 10, 0.2)
    x[:, 7:] = np.round(x[:, 7:])
    control = 2.0 * (x[:, 0] > 0) - 1.5 * ((x[:, 1] > 0.5) & (x[:, 2] < 0)) + (x[:, 7] == 0)
    effect = np.where(x[:, 0] > -0.4, np.where(x[:, 3] > 0.2, 2.0, 0.5), -1.0 * (x[:, 8] > 0))
    propensity = logistic(0.8 * x[:, 0] - 0.4 * x[:, 1])
    return People(x, propensity, control, control + effect, normal(random, 1))


def dense_small_arm(random: Random, rows: int) -> People:
    x = correlated(random, rows, 20, 0.3)
    slopes = np.random.default_rng(0).normal(size=(3, 20)) / np.sqrt(20)
    control = 2 * x @ slopes[0] + np.tanh(x @ slopes[1])
    propensity = logistic(-2.2 + 0.6 * x @ slopes[0])
    return People(x, propensity, control, control + 1 + 0.6 * x @ slopes[2], normal(random, 1))


def growing_noise(random: Random, rows: int) -> People:
    x = random.random((rows, 6))
    control = 1 + 12 * x[:, 0] ** 2 * (0.5 + x[:, 1]) + 2 * x[:, 2]

    def outcome(mean: Array) -> Array:
        return mean * (1 + 0.5 * random.normal(size=rows))

    treated = control + 0.5 + 2 * x[:, 3] * x[:, 0]
    return People(x, logistic(2 * x[:, 0] - 1), control, treated, outcome)


def binary_smooth(random: Random, rows: int) -> People:
    x = correlated(random, rows, 12, 0.4)
    risk = -0.5 + x[:, :8] @ np.linspace(0.6, -0.3, 8) + 0.4 * np.cos(2 * x[:, 8])
    treated = logistic(risk + 0.5 + 0.5 * x[:, 1] - 0.3 * x[:, 9])
    return People(x, logistic(0.7 * risk), logistic(risk), treated, bernoulli(random))


WORLDS = [
    World(3000, binary_rules),
    World(5000, rare_small_arm),
    World(3000, long_tailed_costs),
    World(4000, mostly_zero),
    World(2000, counts),
    World(1500, no_effect),
    World(1200, sparse_wide),
    World(1500, smooth),
    World(2000, stepped),
    World(1500, dense_small_arm),
    World(2000, growing_noise),
    World(2000, binary_smooth),
]
