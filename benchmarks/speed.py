"""Run the speed benchmarks, and put each table under its heading in docs/benchmarks.md.

Arguments name the parts to run, as in `python -m benchmarks.speed apply_speed "scaling pages"`.
"""

import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.common import format_table

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
PARTS = ("measure_speed", "apply_speed", "interfaces", "scaling", "segmentation speed", "summarising")
_TABLE = re.compile(r"^### (.+)\n\n((?:\|.*\n)+)", re.MULTILINE)


def machine() -> str:
    """The load is the number of processes that wanted a core in the last minute."""
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    row = [named[1] if named else platform.machine(), cores, platform.python_version(), f"{load:.1f}"]
    return format_table("Machine", ["Processor", "Cores", "Python", "Load before the run"], [row])


def with_tables(page: str, printed: str) -> str:
    """The page, with each printed table in place of the first one in the section of the same title."""
    for title, table in _TABLE.findall(printed):
        section = re.search(rf"^#+ {re.escape(title)}\n(?:[^#|\n].*\n|\n)*((?:\|.*\n)*)", page, re.MULTILINE)
        if section is None:
            raise SystemExit(f"{PAGE.name} has no section called {title}.")
        before, after = page[: section.start(1)].rstrip(), page[section.end(1) :].strip()
        page = f"{before}\n\n{table}\n{after}".rstrip() + "\n"
    return page


def publish(printed: str) -> None:
    print(printed, flush=True)
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8"), printed), encoding="utf-8")


def main() -> None:
    publish(machine())
    failed = []
    for part in sys.argv[1:] or PARTS:
        started = time.monotonic()
        command = [sys.executable, "-m", *f"benchmarks.{part}".split()]
        result = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
        publish(result.stdout)
        print(f"{part} took {time.monotonic() - started:.0f} s", file=sys.stderr)
        failed += [part] if result.returncode else []
    if failed:
        raise SystemExit(f"These parts failed, so some of their tables are not new: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
