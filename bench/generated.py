"""Generated CSV files for the sections that need a large one."""

import random
from pathlib import Path
from typing import Any

COVARIATES = 20


def write_table(path: Path, rows: int) -> None:
    """Writes x1..x20, a confounded treatment t and an outcome y."""
    uniform = random.Random(1).random
    line = ",".join(["%.5f"] * COVARIATES) + ",%d,%.5f\n"
    with path.open("w") as file:
        file.write(",".join(f"x{j + 1}" for j in range(COVARIATES)) + ",t,y\n")
        for _ in range(rows):
            x = [4 * uniform() - 2 for _ in range(COVARIATES)]
            treated = uniform() < 0.5 + 0.15 * x[0]
            outcome = x[0] + x[1] * x[2] + treated * (1 + x[3]) + 2 * uniform()
            file.write(line % (*x, treated, outcome))


def table_dataset(folder: Path, rows: int) -> dict[str, Any]:
    """A pipeline's dataset on such a file, which is written once."""
    path = folder / f"table-{rows}.csv"
    if not path.exists():
        write_table(path, rows)
    return {"use": "csv", "with": {"path": path, "treatment": "t", "outcome": "y"}}
