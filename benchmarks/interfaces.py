"""The same jobs through the command, Python and HTTP, on small and large inputs."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

import leaflab
import simulators
from benchmarks.commands import LEAFLAB, run_command
from benchmarks.common import DATA, best_seconds, print_table
from imaging import write_image
from leafid.recognition import Library, evaluate_library
from leaflab.workflows.practice.demo import run_demo
from leaflab.workflows.practice.examples import write_example
from tests.station_rig.scenes import OVALS, colorchecker, write_ovals, write_sheet
from tests.station_rig.service import Service

SIZES = {"A4, 100 dpi": 100, "A4, 600 dpi": 600}
REPEATS = 2


@dataclass(frozen=True)
class Job:
    command: list[object]
    """Without its output, which is a new path each time so that nothing is reused."""
    python: Callable[[Path], object]
    http: Callable[[], object]
    suffix: str = ""
    """Of the output's name."""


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


def measuring_job(service: Service, picture: Path, **options: object) -> Job:
    """With no calibration or library, and options that have one name in all three."""
    samples = count()
    flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]
    unaided = {"calibration": "none", "library": "none"}
    return Job(
        ["measure", picture, "--no-report", *flags],
        lambda out: leaflab.measure(picture, out, report=False, **options),
        lambda: service.measure(picture, sample=str(next(samples)), **unaided, **options),
    )


def study_jobs(service: Service, work: Path) -> dict[str, Job]:
    """The station holds only this study, since its summary covers all its sheets."""
    write_example("sla", work / "study")
    table, scans = work / "study/plants.csv", sorted((work / "study/scans").iterdir())
    leaflab.measure(scans, work / "study/results", sample_from="(.+)_", report=False, jobs=1)
    for scan in scans:
        service.upload(scan, sample_from="(.+)_")
    stored = service.send("sample-tables", table)["id"]
    service.settle()
    return {
        "Summarise by treatment": Job(
            ["summarise", work / "study/results", "--samples", table, "--by", "treatment"],
            lambda out: leaflab.summarise(work / "study/results", table, by="treatment", out=out),
            lambda: service.download(format="report", by=["treatment"]).raise_for_status(),
        ),
        "Print QR labels": Job(
            ["labels", table],
            lambda out: leaflab.print_labels(table, out),
            lambda: service.api.get(f"sample-tables/{stored}/labels").raise_for_status(),
            suffix=".pdf",
        ),
    }


def teaching(service: Service, work: Path) -> Job:
    """From one stroke on a lesion and one on healthy tissue."""
    picture = write_ovals(work / "spotted.png", spots=True)
    sheet = service.measure(picture, calibration="none", library="none", traits="all")
    labels = np.zeros(cv2.imread(str(picture)).shape[:2], np.uint8)
    x, y = OVALS[0]
    for action, label, start, end in (("lesion", 3, x + 20, x + 30), ("healthy", 2, x - 50, x)):
        cv2.line(labels, (start, y), (end, y), label, 8)
        sheet = service.edit(sheet, action=action, points=[(start, y), (end, y)], radius=4)
    (work / "strokes").mkdir()
    cv2.imwrite(str(work / "strokes/spotted.png"), labels)
    names = (f"Teaching {number}" for number in count())
    return Job(
        ["teach", picture, "--labels", work / "strokes"],
        lambda out: leaflab.teach(picture, work / "strokes", out),
        lambda: service.finish(service.post("lesion-models", name=next(names))),
        suffix=".taught",
    )


def real_picture_jobs(service: Service, work: Path) -> dict[tuple[str, str], Job]:
    studies = DATA / "leaves/studies"
    with PIL.Image.open(min((DATA / "leaves/scenes").glob("leafarea_*"))) as scan:
        scan.resize((2480, 3508)).save(work / "scan.pdf", resolution=300)
    return {
        ("Measure a scanned PDF", "A4, 300 dpi"): measuring_job(service, work / "scan.pdf"),
        ("Measure a photo", "12 Mpx"): measuring_job(service, studies / "basil/images/B1.jpg"),
        ("With the scale from a ruler", "3 Mpx"): measuring_job(
            service, studies / "grapevine/images/K0130A.jpg", ruler="mm"
        ),
        ("With lesions", "0.5 Mpx"): measuring_job(service, studies / "coffee/images/1001.jpg", traits="all"),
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
        return Path(tempfile.mkdtemp(dir=work), f"out{job.suffix}")

    ways = (
        lambda: run_command(LEAFLAB, *job.command, "-o", fresh(), cores=2),
        lambda: job.python(fresh()),
        job.http,
    )
    seconds = [best_seconds(way, REPEATS) for way in ways]
    return [*(f"{each:.2f}" for each in seconds), f"{seconds[2] / seconds[1]:.1f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder, "station")) as service:
        work = Path(folder)
        run_demo(work, lambda _: None, lambda *_: None)
        rows = [[name, "8 samples", *timed(job, work)] for name, job in study_jobs(service, work).items()]
        for size, dpi in SIZES.items():
            rows += [
                [name, size, *timed(job, work)] for name, job in picture_jobs(service, work, dpi).items()
            ]
        others = real_picture_jobs(service, work) | {
            ("Teach lesions", "2 strokes"): teaching(service, work),
            ("Evaluate a library", "36 leaves"): evaluation(service, work / "flora.lib"),
        }
        rows += [[*names, *timed(job, work)] for names, job in others.items()]
    print_table("Seconds by interface", ["Job", "Input", "Command", "Python", "HTTP", "HTTP / Python"], rows)


if __name__ == "__main__":
    main()
