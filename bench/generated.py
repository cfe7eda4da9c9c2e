"""Generated CSV files for the sections that need a large one."""

import random
from pathlib import Path
from typing import Any

COVARIATES = 20


def write_table(
    path: Path, rows: int, columns: int = COVARIATES, levels: int = 0, arms: int = 2
) -> None:
    """Writes x1, x2 and so on, a confounded treatment t and an outcome y.

    With `levels`, a category `place` moves both. Arms after the first differ in strength.
    """
    uniform = random.Random(1).random
    places = [2 * uniform() - 1 for _ in range(levels)]
    names = [f"x{j + 1}" for j in range(columns)] + ["place"] * bool(levels)
    numbers = ",".join(["%.5f"] * columns)
    with path.open("w") as file:
        file.write(",".join(names) + ",t,y\n")
        for _ in range(rows):
            x = [4 * uniform() - 2 for _ in range(columns)]
            place = int(levels * uniform()) if levels else None
            shift = 0 if place is None else places[place]
            upper = uniform() < 0.5 + 0.15 * x[0] + 0.1 * shift
            arm = int((upper + uniform()) * arms / 2) if arms > 2 else int(upper)
            outcome = x[0] + x[1] * x[2] + shift + arm / (arms - 1) * (1 + x[3]) + 2 * uniform()
            cells = [numbers % tuple(x)] + [f"p{place}"] * bool(levels)
            cells += [f"arm{arm:02}" if arms > 2 else str(arm), f"{outcome:.5f}"]
            file.write(",".join(cells) + "\n")


def table_dataset(folder: Path, rows: int) -> dict[str, Any]:
    """A pipeline's dataset on such a file, which is written once."""
    path = folder / f"table-{rows}.csv"
    if not path.exists():
        write_table(path, rows)
    return {"use": "csv", "with": {"path": path, "treatment": "t", "outcome": "y"}}
