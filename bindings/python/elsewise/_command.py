"""A study of many runs needs processes of its own, so `run` starts the `elsewise` command."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._errors import error_for, warn
from ._library import ENGINE
from ._pipeline import to_yaml

Place = str | os.PathLike[str]


def path_of(place: Place) -> str:
    """Absolute, so that it cannot be taken for a flag."""
    return os.path.abspath(os.path.expanduser(place))


def _command(*words: str, verbose: bool) -> tuple[str, list[str]]:
    """Gives what it printed, and its warnings. With `verbose`, its progress is shown."""
    error, warnings = "", []
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        child = subprocess.Popen(
            [ENGINE / "elsewise", *words],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        with child, _stopping(child):
            for line in child.stderr or ():
                if error or line.startswith("error: "):
                    error += line.removeprefix("error: ")
                elif line.startswith("warning: "):
                    warnings.append(line.removeprefix("warning: ").rstrip())
                elif verbose:
                    sys.stderr.write(line)
        if child.returncode != 0:
            text = error.strip() or f"`elsewise {words[0]}` ended with status {child.returncode}"
            raise error_for(child.returncode, text)
        output.seek(0)
        return output.read(), list(dict.fromkeys(warnings))


@contextlib.contextmanager
def _stopping(child: subprocess.Popen[str]) -> Iterator[None]:
    """A notebook interrupts only its own process, so the signal is passed on."""
    try:
        yield
    except BaseException:
        child.send_signal(signal.SIGINT)
        child.communicate()
        raise


def run(
    pipeline: Place,
    out: Place | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    force: bool = False,
    verbose: bool = True,
) -> Path:
    """Do every run of a study that its results folder lacks, as `elsewise run` does.

    Parameters
    ----------
    pipeline : the study's YAML file.
    out : the results folder; by default `results/` and the pipeline's name.
    set : changes to the pipeline, as in `{"replicates": 3, "models.vae.with.epochs": 50}`.
    jobs : runs at a time; by default, one for each core.
    force : also do again the runs that have finished.
    verbose : print the progress and the summary.

    Returns
    -------
    The results folder, which holds the tables and `report.html`, and which `load` opens.
    """
    folder = Path("results", Path(pipeline).stem) if out is None else Path(out).expanduser()
    words = ["run", path_of(pipeline), "--out", path_of(folder)]
    for key, value in (set or {}).items():
        text = os.fspath(value) if isinstance(value, (str, os.PathLike)) else to_yaml(value)
        words += ["--set", f"{key}={os.fsdecode(text)}"]
    words += [] if jobs is None else ["--jobs", str(jobs)]
    words += ["--force"] if force else []
    summary, warnings = _command(*words, verbose=verbose)
    for warning in warnings:
        warn(warning)
    if verbose:
        print(summary, end="")
    return folder
