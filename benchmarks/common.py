"""What the benchmarks share: the data folder, timing and tables."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

DATA = Path(os.environ.get("LEAFLAB_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()


def best_seconds(
    work: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The shortest of several runs, which is the one least disturbed by other processes."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def format_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(_table_lines(title, header, rows))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they come."""
    for line in _table_lines(title, header, rows):
        print(line, end="", flush=True)


def _table_lines(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield f"\n### {title}\n\n"
    for row in chain([header, ["---"] * len(header)], rows):
        yield "| " + " | ".join(map(str, row)) + " |\n"


def chosen_sections(*sections: Callable, on_request: Sequence[Callable] = ()) -> list[Callable]:
    """Those that the command line names, or else all."""
    by_name = {section.__name__: section for section in (*sections, *on_request)}
    if unknown := set(sys.argv[1:]) - by_name.keys():
        raise SystemExit(f"There is no section {min(unknown)}. Choose from: {', '.join(by_name)}.")
    return [by_name[name] for name in sys.argv[1:]] or list(sections)
