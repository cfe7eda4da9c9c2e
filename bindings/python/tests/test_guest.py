import io
import locale
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import elsewise
import numpy as np
import pandas as pd
import pytest
from support import quick_fit

ENDLESS = {"use": "mlp", "with": {"epochs": 1_000_000, "validation": 0}}


def test_the_callers_state_is_left_alone(people: pd.DataFrame) -> None:
    pools = pytest.importorskip("threadpoolctl")

    def state() -> tuple[object, ...]:
        threads = [pool["num_threads"] for pool in pools.threadpool_info()]
        seeds = random.getstate(), pickle.dumps(np.random.get_state())
        return seeds, locale.setlocale(locale.LC_ALL), threads, sys.float_info.min / 2 > 0

    network = {"use": "tarnet", "with": {"epochs": 2}}
    quick_fit(people, model=network)
    with pools.threadpool_limits(2):
        before = state()
        quick_fit(people, model=network).predict(people)
        assert state() == before


def test_python_runs_during_a_fit_and_ctrl_c_stops_it(people: pd.DataFrame) -> None:
    threads = threading.active_count()
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    started = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            quick_fit(people, model=ENDLESS, threads=2)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    assert time.monotonic() - started < 10
    timer.join()
    assert len(quick_fit(people).predict(people)) == len(people)
    time.sleep(0.1)
    assert threading.active_count() == threads


def test_a_long_fit_shows_its_time_left_on_a_terminal(
    people: pd.DataFrame, monkeypatch: pytest.MonkeyPatch
) -> None:
    deadline = time.monotonic() + 60

    class Terminal(io.StringIO):
        def isatty(self) -> bool:
            if time.monotonic() > deadline:
                raise TimeoutError(self.getvalue())
            return True

        def flush(self) -> None:
            if self.getvalue().rstrip(" ").endswith("s more"):
                raise KeyboardInterrupt

    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    with pytest.raises(KeyboardInterrupt):
        quick_fit(people, model=ENDLESS)
    *_, shown, blank, rest = terminal.getvalue().split("\r")
    assert shown.startswith("elsewise: fit, about ")
    assert blank.isspace() and len(blank) >= len(shown) and not rest


def test_threads_may_share_a_fit(people: pd.DataFrame) -> None:
    fit = quick_fit(people)
    parts = [people[start:] for start in range(20)]
    with ThreadPoolExecutor(4) as pool:
        for part, predicted in zip(parts, pool.map(fit.predict, parts)):
            assert predicted.equals(fit.predict(part))


def test_a_thousand_fits_do_not_grow_the_process(people: pd.DataFrame) -> None:
    few = people[:60].drop(columns="area")

    def resident_after(fits: int) -> int:
        for _ in range(fits):
            quick_fit(few, pipeline={"aipw": "off"}).predict(few)
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = resident_after(100)
    assert resident_after(1000) - before < 2e6


def test_only_run_starts_a_process(
    people: pd.DataFrame, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delattr(subprocess, "Popen")
    fit = quick_fit(people)
    fit.save(tmp_path)
    assert (tmp_path / "report.html").read_text() == fit.report()
    assert elsewise.load(tmp_path).summary() == fit.summary()
