import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def people() -> pd.DataFrame:
    """The effect is 1 at the age of 20 and 3 at 60, and age confounds it."""
    random, rows = np.random.default_rng(1), 400
    age = random.uniform(20, 60, rows).round(2)
    taken = random.random(rows) < age / 80
    return pd.DataFrame(
        {
            "age": age,
            "area": random.choice(["city", "coast", "hills"], rows),
            "course": np.where(taken, "taken", "none"),
            "wage": (age / 4 + taken * age / 20 + random.normal(size=rows)).round(3),
        }
    )
