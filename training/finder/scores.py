"""How the finder that is in the package does on other labs' pictures."""

import csv
from pathlib import Path

import cv2
import numpy as np

from imaging import Image, paint_labels, read_image
from leaflab.workflows.locate import Located, LocateOptions, locate_leaves
from leaflab.workflows.measure.flags import COUNT, FLAGS, SIZE
from training.finder.cutouts import LEAVES, outline_in_photo, read_leafsnap
from training.finder.labs import NO_SHOOTS, labelled_pictures

_STUDIES = LEAVES / "studies"
_DOTS_MM = 170


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def _share(outcomes: list[bool] | np.ndarray) -> str:
    return f"{np.count_nonzero(outcomes)} of {len(outcomes)}"


def _locate(path: Path, **options: object) -> Located:
    return locate_leaves(read_image(path), options=LocateOptions(**options))  # type: ignore[arg-type]


def _is_flagged(located: Located) -> bool:
    """For its area or its count. That a leaf reaches the frame says nothing of the outline."""
    flags = {*located.flags, *(flag for leaf in located.leaves for flag in leaf.flags)} - {"cut_by_frame"}
    return any({SIZE, COUNT} & set(FLAGS[flag].doubts) for flag in flags)


def _against_masks(lab: str) -> tuple[np.ndarray, list[tuple[Path, Located]]]:
    """For each picture: IoU, the area's error, whether it is flagged, and whether the count is right."""
    rows, results = [], []
    for path, _, truth in labelled_pictures(lab):
        located = _locate(path)
        found = paint_labels(located.leaves, located.image.height, located.image.width) > 0
        found = cv2.resize(found * np.uint8(255), truth.shape[::-1], interpolation=cv2.INTER_AREA) > 127
        count = 1 if lab == "coffee" else cv2.connectedComponents(truth.view(np.uint8))[0] - 1
        iou, error = (found & truth).sum() / (found | truth).sum(), abs(found.sum() / truth.sum() - 1)
        rows.append((iou, error, _is_flagged(located), len(located.leaves) == count))
        results += [(path, located)] * (lab == "herbarium")
    return np.array(rows), results


def score_labs() -> dict[str, str]:
    scores, masked = {}, []
    for lab in ("grapevine", "basil", "arabidopsis", "bitten", "coffee"):
        masked.append(rows := _against_masks(lab)[0])
        scores[f"`{lab}`: right count"] = _share(rows[:, 3])
    scores["`coffee`: area within 2 %"] = _share(rows[:, 1] < 0.02)
    scores["`coffee`: mean IoU"] = f"{rows[:, 0].mean():.3f}"
    _, error, is_flagged, _ = np.vstack(masked).T
    scores["Those five: over 5 % off with no flag"] = _share((error > 0.05) & (is_flagged == 0))
    scores["Those five: within 2 %, yet flagged"] = _share(is_flagged[error < 0.02])

    rows, sheets = _against_masks("herbarium")
    scores["`herbarium`: mean IoU"] = f"{rows[:, 0].mean():.3f}"
    scores["`herbarium`: over 5 % off with no flag"] = _share((rows[:, 1] > 0.05) & (rows[:, 2] == 0))
    scores["`herbarium`: shoots flagged"] = _share(
        [
            any("shoot" in leaf.flags for leaf in each.leaves)
            for path, each in sheets
            if path.stem not in NO_SHOOTS
        ]
    )
    plants = (
        cv2.imread(str(path.parents[1] / "plant_masks" / f"{path.stem}.png"), 0) > 0 for path, _ in sheets
    )
    scores["`herbarium`: nothing but plant measured"] = _share(
        [
            all(plant[leaf.box][leaf.mask].mean() > 0.2 for leaf in each.leaves)
            for plant, (_, each) in zip(plants, sheets, strict=True)
        ]
    )

    within = []
    for row in _rows(_STUDIES / "dots" / "areas.csv"):
        located = _locate(_STUDIES / "dots" / "images" / row["image"], dots_mm=_DOTS_MM)
        areas = [
            leaf.area_px * scale.mm_per_px**2 for leaf in located.leaves if (scale := located.image.scale)
        ]
        within.append(len(areas) == 1 and abs(areas[0] / float(row["tissue_mm2"]) - 1) < 0.03)
    scores["`dots`: one leaf, within 3 % of LeafByte"] = _share(within)
    errors = np.abs(_ruler_errors())
    scores["`grapevine`: ruler within 4 %; over 10 % off"] = (
        f"{_share(errors < 0.04)}; {np.sum(np.isfinite(errors) & (errors > 0.1))}"
    )
    photos = map(read_leafsnap, sorted(_STUDIES.glob("leafsnap/*/*.jpg")))
    scores["Leafsnap photos too unclear to fit on: one leaf"] = _share(
        [
            len(locate_leaves(Image(pixels)).leaves) == 1
            for pixels in photos
            if outline_in_photo(pixels) is None
        ]
    )
    counts = _rows(LEAVES / "scenes" / "leaf_counts.csv")
    scores["`scenes`: right count"] = _share(
        [len(_locate(LEAVES / "scenes" / row["file"]).leaves) == int(row["leaves"]) for row in counts]
    )
    return scores


def _ruler_errors() -> list[float]:
    """For each vine photo, the scale read from its ruler over the traced centimetre, less 1."""
    traced: dict[str, list[float]] = {}
    for row in _rows(_STUDIES / "grapevine" / "midveins.csv"):
        traced.setdefault(row["image"], []).append(float(row["px_per_cm"]))
    scales = (_locate(_STUDIES / "grapevine" / "images" / name, ruler="mm").image.scale for name in traced)
    return [
        10 / scale.mm_per_px / float(np.median(px_per_cm)) - 1 if scale else np.inf
        for scale, px_per_cm in zip(scales, traced.values(), strict=True)
    ]
