"""Studies of unlike kinds in which nothing is wrong, so no question should stop the answer."""

import math
from collections.abc import Callable
from datetime import date, timedelta
from random import Random
from typing import Any

from repeated import chance

# Each gives a cell from the row's number and a standard normal trait, which may confound.
Column = Callable[[Random, int, float], Any]

COLUMNS: dict[str, Column] = {
    "score": lambda draw, row, z: round(z, 3),
    "age": lambda draw, row, z: 18 + int(70 * chance(1.7 * z)),
    "weight": lambda draw, row, z: round(76 * math.exp(0.19 * z), 1),
    "income": lambda draw, row, z: round(math.exp(10 + z)),
    "claims": lambda draw, row, z: round(100 * chance(-1.7 * z) ** -0.7, 2),
    "returns": lambda draw, row, z: round(z / math.sqrt(draw.gammavariate(1.5, 2 / 3)), 3),
    "spent": lambda draw, row, z: round(math.exp(2 + 1.5 * z), 2) if z > 0.6 else 0,
    "visits": lambda draw, row, z: int(math.exp(0.8 + 0.8 * z)),
    "rating": lambda draw, row, z: 1 + int(5 * chance(1.7 * z)),
    "price": lambda draw, row, z: [9, 19, 49, 99][int(4 * chance(1.7 * z))],
    "percent": lambda draw, row, z: min(round(80 + 14 * z), 100),
    "smoker": lambda draw, row, z: "yes" if z > 0.7 else "no",
    "member": lambda draw, row, z: int(z > 0),
    "rare": lambda draw, row, z: int(z > 2),
    "region": lambda draw, row, z: "NESW"[int(4 * chance(1.7 * z))],
    "job": lambda draw, row, z: f"job {chr(97 + int(25 * chance(1.7 * z) ** 2))}",
    "lab": lambda draw, row, z: "" if draw.random() < 0.15 else round(5 + z, 1),
    "school": lambda draw, row, z: "" if draw.random() < 0.1 else ["low", "high"][z > 0],
    "year": lambda draw, row, z: 2010 + int(12 * chance(1.7 * z)),
    "joined": lambda draw, row, z: date(2020, 1, 1) + timedelta(round(400 * z)),
}
IDS: dict[str, Column] = {
    "id": lambda draw, row, z: 1001 + row,
    "code": lambda draw, row, z: f"P{row:05}",
    "key": lambda draw, row, z: f"{draw.getrandbits(48):012x}",
    "account": lambda draw, row, z: draw.randrange(10**7, 10**8),
}
OUTCOMES: list[Callable[[Random, float], Any]] = [
    lambda draw, y: round(y, 3),
    lambda draw, y: int(y > 1),
    lambda draw, y: round(math.exp(3 + 0.7 * y), 2),
    lambda draw, y: int(math.exp(0.5 + y / 2)),
    lambda draw, y: round(math.exp(3 + y / 2), 2) if draw.random() < chance(y / 2 - 1.5) else 0,
    lambda draw, y: 1 + int(7 * chance(y)),
    lambda draw, y: round(y + draw.gauss(0, 1) / math.sqrt(draw.gammavariate(1.5, 2 / 3)), 2),
]
PULLS: list[Callable[[list[float]], float]] = [
    lambda z: 0,
    lambda z: -1.2,
    lambda z: 0.6 * z[0] - 0.4 * z[1],
    lambda z: 1.6 * (z[0] > 0.3) - 0.7,
    lambda z: 1.2 * (z[0] > 0) + 0.8 * (z[1] > 0.5) - 0.9,
]


def clean_study(draw: Random) -> list[dict[str, Any]]:
    columns = draw.sample(list(COLUMNS.items()), draw.randint(3, 10))
    ids = draw.sample(list(IDS.items()), draw.randint(0, 1))
    outcome, pull = draw.choice(OUTCOMES), draw.choice(PULLS)
    rows = []
    for row in range(round(100 * 50 ** draw.random())):
        z = [draw.gauss(0, 1) for _ in columns]
        t = int(draw.random() < chance(pull(z)))
        y = t / 2 + 0.7 * z[0] + math.tanh(z[1]) / 2 + 0.3 * z[2] + draw.gauss(0, 1)
        traits = [0.0] * len(ids) + z
        cells = {
            name: cell(draw, row, x) for (name, cell), x in zip(ids + columns, traits, strict=True)
        }
        rows.append({**cells, "t": t, "y": outcome(draw, y)})
    return rows
