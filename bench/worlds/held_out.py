"""Worlds that were written after `auto` was last changed, and had no part in any choice."""

import numpy as np
from worlds.world import People, Random, World, bernoulli, correlated, logistic, lognormal, normal


def retention_offer(random: Random, rows: int) -> People:
    """An offer keeps new customers who pay much, and wakes the idle ones, who then leave."""
    tenure, bill = random.gamma(1.5, 16, rows), random.normal(60, 18, rows)
    calls, logins = random.poisson(1.2, rows), random.negative_binomial(2, 0.2, rows)
    contract = random.random(rows) < 0.4
    x = np.column_stack([tenure, bill, calls, logins, contract, correlated(random, rows, 7, 0.2)])
    risk = -0.4 - 0.03 * tenure + 0.015 * (bill - 60) + 0.3 * calls - contract + 0.2 * x[:, 5]
    change = -1.3 * logistic((bill - 65) / 6) * np.exp(-tenure / 30) + 0.8 * (logins < 2)
    chance = 0.15 + 0.6 * logistic(2.5 * (risk + 0.8))
    return People(x, chance, logistic(risk), logistic(risk + change), bernoulli(random))


def tutoring(random: Random, rows: int) -> People:
    """It helps pupils in the middle most, and only as far as they attend school."""
    marks, attendance = correlated(random, rows, 4, 0.7), random.beta(6, 1.5, rows)
    poor, others = random.random(rows) < 0.3, random.normal(size=(rows, 4))
    level = marks[:, :2].mean(1)
    control = 50 + 9 * level + 2 * marks[:, 2] + 14 * attendance - 2 * poor + others[:, 0]
    effect = 7 * attendance * np.exp(-((level + 0.3) ** 2))
    chance = logistic(-0.9 * level + 0.7 * poor - 0.5)
    x = np.column_stack([marks, attendance, poor, others])
    return People(x, chance, control, control + effect, normal(random, 6))


def thermostats(random: Random, rows: int) -> People:
    """They save a share of the heating, which only cold places need."""
    warmth, area = random.normal(11, 5, rows), random.lognormal(4.6, 0.35, rows)
    age, people = random.uniform(0, 90, rows), 1 + random.poisson(1.4, rows)
    electric = random.random(rows) < 0.45
    x = np.column_stack([warmth, area, age, people, electric, random.normal(size=(rows, 4))])
    heating = electric * np.maximum(16 - warmth, 0) * area * (0.5 + age / 120)
    control = 900 + 180 * people + 3 * area + heating
    chance = logistic(1.2 * np.log(area / 100) - age / 90 + 0.6 * electric)
    noise = lognormal(random, 0.22, rows)
    return People(x, chance, control, control - 0.3 * heating - 30, lambda mean: mean * noise)


def kidney_function(random: Random, rows: int) -> People:
    """The drug harms those who clear it slowly, and doctors hold it back from most of them."""
    age, weight = random.uniform(35, 90, rows), random.normal(78, 14, rows)
    creatinine, woman = random.lognormal(0.05, 0.3, rows), random.random(rows) < 0.5
    labs = correlated(random, rows, 10, 0.3)
    clearance = (140 - age) * weight / (72 * creatinine) * np.where(woman, 0.85, 1)
    control = 0.03 * (60 - age) + 0.8 * np.log(clearance / 70) + 0.5 * labs[:, 0] - 0.3 * labs[:, 4]
    effect = 0.6 - 1.8 * logistic((45 - clearance) / 7)
    chance = 0.12 + 0.55 * logistic((clearance - 50) / 10 + 0.5 * labs[:, 0])
    x = np.column_stack([age, weight, creatinine, woman, labs])
    return People(x, chance, control, control + effect, normal(random, 1))


def machine_faults(random: Random, rows: int) -> People:
    """Thirty sensors share three causes. Servicing removes faults from the machines that shake."""
    causes = random.normal(size=(rows, 3))
    x = np.repeat(causes, 10, axis=1) + 0.8 * random.normal(size=(rows, 30))
    shake, heat = x[:, :10].mean(1), x[:, 10:20].mean(1)
    control = np.exp(0.7 + 0.4 * shake + 0.15 * heat**2 - 0.1 * x[:, 25])
    treated = control * (1 - 0.55 * logistic(2 * shake))
    return People(
        x,
        logistic(0.8 * shake + 0.3 * heat),
        control,
        treated,
        lambda mean: 1.0 * random.poisson(mean),
    )


def small_loans(random: Random, rows: int) -> People:
    """A small study with long tails, in which only those who have a business gain."""
    business, schooling = random.random(rows) < 0.35, random.integers(0, 13, rows)
    x = np.column_stack([business, schooling, correlated(random, rows, 8, 0.4)])
    control = 2 * business + 0.1 * schooling + np.tanh(x[:, 2]) + 0.4 * x[:, 3]
    effect = business * (0.8 + 0.12 * schooling)
    chance = logistic(0.9 * business + 0.4 * x[:, 2] - 0.6)
    return People(
        x, chance, control, control + effect, lambda mean: mean + 1.2 * random.standard_t(3, rows)
    )


WORLDS = [
    World(6000, retention_offer),
    World(1500, tutoring),
    World(4000, thermostats),
    World(2500, kidney_function),
    World(3000, machine_faults),
    World(700, small_loans),
]
