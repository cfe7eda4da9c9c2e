import subprocess
import sys
from typing import Any

import elsewise


def quick_fit(data: Any, **options: Any) -> elsewise.Fit:
    return elsewise.fit(data, "course", "wage", **{"model": "linear", "threads": 1, **options})


def command(*words: Any) -> str:
    line = [sys.executable, "-c", "import _elsewise_command as c; c.main()", *map(str, words)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout
