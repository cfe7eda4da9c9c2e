"""Does the main job with the command, Python and R, in the working folder. With one seed they must
give the same numbers, and each must open what the others saved.

usage: agreement.py ELSEWISE RSCRIPT
"""

import io
import subprocess
import sys
from pathlib import Path

import elsewise
import numpy as np
import pandas as pd

SAVES = ("by-command", "by-python", "by-r")

JOB_IN_R = """
people <- read.csv("people.csv", stringsAsFactors = TRUE, na.strings = "")
fit <- elsewise::fit(people, treatment = "course", outcome = "wage", model = "auto", seed = 1)
elsewise::save_fit(fit, "by-r")
write.csv(fit$estimates, "r-estimates.csv", row.names = FALSE)
write.csv(predict(fit, people), "r-predictions.csv", row.names = FALSE)
for (folder in commandArgs(TRUE)) {
  loaded <- elsewise::load_fit(folder, "auto")
  write.csv(predict(loaded, people), paste0("r-opens-", folder, ".csv"), row.names = FALSE)
}
"""


def make_people(rows: int = 200) -> pd.DataFrame:
    random = np.random.default_rng(1)
    age = random.uniform(20, 60, rows).round(1)
    taken = random.random(rows) < age / 80
    return pd.DataFrame(
        {
            "age": np.where(random.random(rows) < 0.03, np.nan, age),
            "area": pd.Categorical(random.choice(["city", "coast", "hills"], rows)),
            "member": random.random(rows) < 0.5,
            "course": np.where(taken, "taken", "none"),
            "wage": (age / 4 + taken * age / 20 + random.normal(size=rows)).round(2),
        }
    )


def output_of(*words: str) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def require_same(name: str, table: pd.DataFrame, expected: pd.DataFrame) -> None:
    """The command prints ten digits."""
    tables = (pd.read_csv(io.StringIO(each.to_csv(index=False))) for each in (table, expected))
    pd.testing.assert_frame_equal(*tables, rtol=1e-8, atol=1e-9, obj=name)


def main(command: str, rscript: str) -> None:
    def predicted_by_command(folder: str) -> pd.DataFrame:
        printed = output_of(command, "predict", folder, "people.csv", "--model", "auto")
        return pd.read_csv(io.StringIO(printed))

    people = make_people()
    people.to_csv("people.csv", index=False)
    roles = "--treatment", "course", "--outcome", "wage"
    Path("study.yaml").write_text(output_of(command, "init", "people.csv", *roles))
    output_of(command, "run", "study.yaml", "--out", "by-command")
    fit = elsewise.fit(people, treatment="course", outcome="wage", model="auto", seed=1)
    fit.save("by-python")
    Path("job.R").write_text(JOB_IN_R)
    output_of(rscript, "job.R", *SAVES)

    estimates = pd.read_csv("by-command/estimates.csv")
    # `init` may propose more estimators than a pipeline has by default.
    estimates = estimates[estimates["estimator"].isin(fit.estimates["estimator"])]
    require_same("Python's estimates", fit.estimates, estimates)
    require_same("R's estimates", pd.read_csv("r-estimates.csv"), estimates)
    predictions = predicted_by_command("by-command")
    require_same("Python's predictions", fit.predict(people), predictions)
    require_same("R's predictions", pd.read_csv("r-predictions.csv"), predictions)
    for save in SAVES:
        require_same(f"{save}, in the command", predicted_by_command(save), predictions)
        require_same(f"{save}, in Python", elsewise.load(save, "auto").predict(people), predictions)
        require_same(f"{save}, in R", pd.read_csv(f"r-opens-{save}.csv"), predictions)


if __name__ == "__main__":
    main(*sys.argv[1:])
