"""Worlds that imitate studies in medicine, schooling, farming and marketing."""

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


def blood_pressure(random: Random, rows: int) -> People:
    """The drug does most for those who start highest, and those are the ones who get it."""
    start, age = random.normal(145, 18, rows), random.integers(35, 85, rows)
    weight, flags = 80 * lognormal(random, 0.2, rows), random.random((rows, 5)) < 0.25
    control = 40 + 0.65 * start + 0.15 * age + 0.05 * weight + 3 * flags[:, 0]
    effect = -3 - 0.25 * np.maximum(start - 135, 0) * 80 / weight + 4 * flags[:, 1]
    propensity = logistic((start - 150) / 15 + 0.5 * flags[:, 0])
    x = np.column_stack([start, age, weight, flags])
    return People(x, propensity, control, control + effect, normal(random, 9))


def readmission(random: Random, rows: int) -> People:
    illnesses = random.random((rows, 18)) < np.linspace(0.05, 0.4, 18)
    age, burden = random.uniform(50, 95, rows), illnesses.sum(1)
    risk = -2.6 + 0.25 * burden + (age - 70) / 30 + 0.8 * (illnesses[:, 15] & illnesses[:, 16])
    treated = logistic(risk - 0.9 * (burden >= 5))
    x = np.column_stack([age, illnesses])
    return People(x, logistic(0.3 * burden - 1.6), logistic(risk), treated, bernoulli(random))


def hospital_days(random: Random, rows: int) -> People:
    x = correlated(random, rows, 9, 0.5)
    control = 1 + np.exp(1.2 + 0.35 * x[:, 0] + 0.25 * np.maximum(x[:, 4], 0) + 0.2 * (x[:, 7] > 1))

    def stayed(mean: Array) -> Array:
        return 1.0 + random.negative_binomial(3, 3 / (2 + mean))

    treated = 1 + (control - 1) * (0.95 - 0.4 * np.exp(-(x[:, 2] ** 2)))
    return People(x, logistic(0.5 * x[:, 0] - 0.5 * x[:, 2]), control, treated, stayed)


def marks_with_a_ceiling(random: Random, rows: int) -> People:
    """Seven noisy tests measure one ability, and the marks crowd towards 100."""
    ability = random.normal(size=(rows, 1))
    x = np.column_stack([ability + 0.8 * random.normal(size=(rows, 7)), random.random((rows, 3))])
    skill = 0.9 + x[:, :7].mean(1) + 0.5 * x[:, 7]

    def marked(mean: Array) -> Array:
        return random.binomial(25, mean / 100) * 4.0

    control, treated = 100 * logistic(skill), 100 * logistic(skill + 0.3 + 0.5 * x[:, 8])
    return People(x, logistic(-0.7 * x[:, 0] - 0.3), control, treated, marked)


def fields(random: Random, rows: int) -> People:
    """Yields follow the scarcer of two things, and the soil varies over a map."""
    x = random.random((rows, 7))
    soil = np.sin(5 * x[:, 0] + 2 * x[:, 1]) + np.cos(6 * x[:, 1] * x[:, 0])
    water, nitrogen = 3 + 5 * x[:, 2], 3.5 + soil + 2 * x[:, 3]
    control, treated = np.minimum(water, nitrogen), np.minimum(water, nitrogen + 2)
    return People(x, logistic(-0.6 * soil), control, treated, normal(random, 0.8))


def donations(random: Random, rows: int) -> People:
    gifts, months = random.geometric(0.3, rows), random.integers(1, 48, rows)
    last = 25 * lognormal(random, 0.9, rows)
    gives, amount = -1.2 + 0.7 * np.log(gifts) - months / 30, 5 + 0.9 * last

    def given(mean: Array) -> Array:
        return (random.random(rows) < mean / amount) * amount * lognormal(random, 0.4, rows)

    x = np.column_stack([gifts, months, last, random.normal(size=(rows, 3))])
    treated = logistic(gives + 1 - months / 40) * amount
    return People(x, logistic(0.15 * gifts - 0.5), logistic(gives) * amount, treated, given)


def seasons(random: Random, rows: int) -> People:
    day, hour = random.integers(1, 366, rows), random.integers(0, 24, rows)
    others = correlated(random, rows, 5, 0.3)
    winter = np.cos(2 * np.pi * day / 365)
    control = 10 + 3 * winter + 2 * np.sin(np.pi * hour / 12) ** 2 + others[:, 0]
    effect = -1.5 * (1 + winter) * ((hour >= 17) & (hour <= 21)) - 0.3
    x = np.column_stack([day, hour, others])
    return People(x, logistic(0.5 * winter), control, control + effect, normal(random, 1.5))


def crossing_trial(random: Random, rows: int) -> People:
    """A small binary trial, in which the drug helps some and harms others."""
    x = correlated(random, rows, 6, 0.2)
    risk = 0.5 * x[:, 0] - 0.4 * x[:, 1]
    treated = logistic(risk + 0.9 * np.tanh(x[:, 2] + x[:, 3]))
    return People(x, np.full(rows, 0.5), logistic(risk), treated, bernoulli(random))


def many_weak_confounders(random: Random, rows: int) -> People:
    x = correlated(random, rows, 35, 0.6)
    score = x @ (1 / np.arange(1, 36)) / 2
    control = 2 * score + 0.5 * np.abs(x[:, 20]) + 0.3 * x[:, 5] * x[:, 25]
    effect = 1 + 0.5 * np.sin(2 * score)
    return People(x, logistic(score), control, control + effect, normal(random, 1.2))


WORLDS = [
    World(1500, blood_pressure),
    World(2500, readmission),
    World(1500, hospital_days),
    World(1000, marks_with_a_ceiling),
    World(1200, fields),
    World(2500, donations),
    World(2000, seasons),
    World(800, crossing_trial),
    World(1000, many_weak_confounders),
]
