"""The same jobs through the command, Python and HTTP, on small and large simulated inputs."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import leaflab
import simulators
from benchmarks.commands import LEAFLAB, run_command
from benchmarks.common import best_seconds, print_table
from imaging import write_image
from leafid.recognition import Library, evaluate_library
from leaflab.workflows.demo import run_demo
from tests.station_rig.scenes import colorchecker, write_sheet
from tests.station_rig.service import Service

SIZES = {"100 dpi": 100, "600 dpi": 600}
REPEATS = 3


@dataclass(frozen=True)
class Job:
    command: list[object]
    """Without its output, which is a new path each time so that nothing is reused."""
    python: Callable[[Path], object]
    http: Callable[[], object]


def picture_jobs(service: Service, work: Path, dpi: int) -> dict[str, Job]:
    sheet, chart = work / f"sheet{dpi}.png", work / f"chart{dpi}.png"
    write_sheet(sheet, seed=77, dpi=dpi, count=6, size_mm=(210, 297), length_mm=None)
    write_image(chart, simulators.LED_SCANNER.scan(colorchecker(15).on("white", 15), dpi=dpi, depth=8))
    files = {"calibration": work / "scanner.cal", "library": work / "flora.lib"}
    stored = {
        "calibration": service.send("calibrations", files["calibration"])["id"],
        "library": service.send("libraries", files["library"])["id"],
    }
    samples = count()

    def measuring(traits: str, given: list[str]) -> Job:
        fields = {name: stored[name] if name in given else "none" for name in stored}
        options = [part for name in given for part in (f"--{name}", files[name])]
        return Job(
            ["measure", sheet, "--no-report", "--traits", traits, *options],
            lambda out: leaflab.measure(
                sheet, out, report=False, traits=traits, **{name: files[name] for name in given}
            ),
            lambda: service.measure(sheet, sample=str(next(samples)), traits=traits, **fields),
        )

    def posted(route: str, field: str, path: Path, **body: object) -> Callable[[], object]:
        return lambda: service.finish(service.post(route, **{field: service.send("inputs", path)}, **body))

    return {
        "Measure a sheet": measuring("basic", []),
        "With calibration and species": measuring("basic", list(files)),
        "With all traits too": measuring("all", list(files)),
        "Calibrate from a ColorChecker": Job(
            ["calibrate", "chart", chart],
            lambda out: leaflab.calibrate_chart(chart, None, out),
            posted("calibrations/charts", "image", chart),
        ),
        "Segment a sheet": Job(
            ["segment", sheet, "--preview"],
            lambda out: leaflab.segment_images(sheet, out, preview=True),
            posted("segmentations", "picture", sheet, trials=[{"method": "default"}]),
        ),
    }


def evaluation(service: Service, library: Path) -> Job:
    stored = service.send("libraries", library)["id"]
    return Job(
        ["library", "evaluate", library],
        lambda _: evaluate_library(Library.open(library)),
        lambda: service.finish(service.post(f"libraries/{stored}/evaluation")),
    )


def timed(job: Job, work: Path) -> list[str]:
    def fresh() -> Path:
        return Path(tempfile.mkdtemp(dir=work), "out")

    ways = (
        lambda: run_command(LEAFLAB, *job.command, "-o", fresh(), cores=2),
        lambda: job.python(fresh()),
        job.http,
    )
    return [f"{best_seconds(way, REPEATS):.2f}" for way in ways]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder, "station")) as service:
        work = Path(folder)
        run_demo(work, lambda _: None, lambda *_: None)
        rows = [
            [name, size, *timed(job, work)]
            for size, dpi in SIZES.items()
            for name, job in picture_jobs(service, work, dpi).items()
        ]
        rows.append(
            ["Evaluate a library", "36 leaves", *timed(evaluation(service, work / "flora.lib"), work)]
        )
    print_table("Seconds by interface", ["Job", "Input", "Command", "Python", "HTTP"], rows)


if __name__ == "__main__":
    main()
