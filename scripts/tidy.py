"""Runs clang-tidy on the C files given, as `build/` compiles them. `scripts/lint` calls it.

Each compilation gets a process of its own. Left to itself, clang-tidy checks all the compilations
of a file in one, and version 14 then mistakes functions for those of the compilation before.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Compilation = dict[str, str]


def compilations_by_file() -> dict[Path, list[Compilation]]:
    """One for each set of the project's own macros: the kernels have one for each processor."""
    distinct: dict[Path, dict[frozenset[str], Compilation]] = {}
    for compilation in json.loads(Path("build/compile_commands.json").read_text()):
        source = Path(compilation["directory"], compilation["file"]).resolve()
        macros = frozenset(re.findall(r"-DEW_\w+", compilation["command"]))
        distinct.setdefault(source, {}).setdefault(macros, compilation)
    return {source: list(by_macros.values()) for source, by_macros in distinct.items()}


def passes(source: Path, compilation: Compilation) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([compilation]))
        done = subprocess.run(
            ["clang-tidy", "--quiet", "-p", folder, str(source)],
            check=False,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        print(f"{source} fails clang-tidy:\n{done.stdout}{done.stderr}", flush=True)
    return done.returncode == 0


def main() -> None:
    known = compilations_by_file()
    sources = [Path(name).resolve() for name in sys.argv[1:]]
    for source in sources:
        if source not in known:
            sys.exit(f"{source} is not built. Name it in meson.build; run scripts/setup --tests.")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        checks = [pool.submit(passes, source, each) for source in sources for each in known[source]]
    sys.exit(0 if all(check.result() for check in checks) else 1)


if __name__ == "__main__":
    main()
