"""Colour segmentation: accuracy, speed, and the survey's two studies.

Name sections to run only those, as in `python -m benchmarks.segmentation methods speed`.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import fmean

import cv2
import numpy as np
from skimage import graph
from skimage.segmentation import felzenszwalb
from threadpoolctl import threadpool_limits

from benchmarks import segmentation_studies as studies
from benchmarks.common import best_seconds, chosen_sections, print_table
from imaging import Image
from segmentation import METHODS, segment
from segmentation.blocks.clustering import as_points, fuzzy_centres, memberships, sample
from segmentation.blocks.graph import RegionGraph, ward_cost
from segmentation.blocks.quadtree import tiles
from segmentation.evaluation import MEASURES, Scores, mean_scores, score
from training.region_merging.data import BSDS, bsds

peer = partial(felzenszwalb, scale=400, min_size=800)
"""At the best single setting for these images."""


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return best_seconds(work, repeats, time.process_time)


def cells(scores: list[Scores]) -> list[str]:
    return [f"{getattr(mean_scores(scores), name):.3f}" for name in MEASURES]


def reference() -> None:
    images = [example.truths for example in bsds()]
    whole = [score(np.ones_like(truths[0]), truths) for truths in images]
    people = []
    for truths in images:
        each = [score(own, truths[:at] + truths[at + 1 :]) for at, own in enumerate(truths)]
        # Weighted like any other result for this image, and not by the number of pairs of annotators.
        people.append(replace(mean_scores(each), images=1, true_pixels=truths[0].size * len(truths)))
    peers = [score(peer(each.image.pixels), each.truths) for each in bsds()]
    rows = [
        ["One region", *cells(whole)],
        ["felzenszwalb", *cells(peers)],
        ["Each annotator against the others", *cells(people)],
    ]
    print_table("Reference values on BSDS", ["Segmentation", *MEASURES.values()], rows)


def methods() -> None:
    rows = [
        [row.variant.method, *cells([row.scores]), f"{row.regions:.0f}", f"{row.seconds * 1000:.0f}"]
        if row.is_ranked and row.scores and row.seconds is not None
        else [row.variant.method, row.status]
        for row in studies.compare_folders(BSDS / "images", BSDS / "groundTruth", [], {})
    ]
    print_table("Every method on BSDS", ["Method", *MEASURES.values(), "Regions", "ms"], rows)


def speed() -> None:
    images = [example.image for example in bsds()]
    large = [
        Image(cv2.resize(each.pixels, None, fx=3.6, fy=3.6, interpolation=cv2.INTER_CUBIC))
        for each in images[::20]
    ]
    rows = []
    for name, chosen in (("481 × 321", images[::2]), ("2 Mpx", large)):
        ours = fmean(cpu_seconds(partial(segment, image)) for image in chosen)
        theirs = fmean(cpu_seconds(partial(peer, image.pixels), 2) for image in chosen)
        rows.append([f"Default against felzenszwalb, {name}", ours, theirs])
    rows += _same_algorithms(images[0].pixels.astype(np.float32) / np.float32(2.55))
    table = [
        [name, f"{ours * 1000:.1f}", f"{theirs * 1000:.1f}", f"{theirs / ours:.1f}"]
        for name, ours, theirs in rows
    ]
    print_table("Segmenting", ["Work", "leaflab, ms", "Peer, ms", "Ratio"], table)


def _same_algorithms(colours: np.ndarray) -> list[list]:
    """The blocks that a peer also has. Watershed, Canny, flood fill and labelling are OpenCV's own."""
    from skfuzzy import cmeans, cmeans_predict

    points, blocks = as_points(colours), tiles(colours.shape, 12) + 1

    def their_fuzzy() -> None:
        centres = cmeans(sample(points, 2400).T, 4, 2, error=0.1, maxiter=60, seed=0)[0]
        cmeans_predict(points.T, centres, 2, error=0.1, maxiter=1, seed=0)

    def join(rag: graph.RAG, source: int, target: int) -> None:
        for name in ("total color", "pixel count"):
            rag.nodes[target][name] += rag.nodes[source][name]
        rag.nodes[target]["mean color"] = rag.nodes[target]["total color"] / rag.nodes[target]["pixel count"]

    def weigh(rag: graph.RAG, _: int, target: int, other: int) -> dict:
        return {"weight": np.linalg.norm(rag.nodes[target]["mean color"] - rag.nodes[other]["mean color"])}

    def their_merge() -> None:
        graph.merge_hierarchical(
            blocks, graph.rag_mean_color(colours, blocks), np.inf, False, True, join, weigh
        )

    return [
        [
            "Fuzzy c-means against scikit-fuzzy",
            cpu_seconds(lambda: memberships(points, fuzzy_centres(points, 4))),
            cpu_seconds(their_fuzzy),
        ],
        [
            "Graph merging against scikit-image",
            cpu_seconds(lambda: RegionGraph.of(blocks, colours).merged(ward_cost, np.inf, [np.inf])),
            cpu_seconds(their_merge, 1),
        ],
    ]


def scaling() -> None:
    """Ten photographs side by side have ten times the detail as well as ten times the pixels."""
    small = [example.image for example in bsds() if example.image.width > example.image.height][::2][:10]
    large = Image(np.vstack([np.hstack([image.pixels for image in small[row::5]]) for row in range(5)]))
    rows = []
    for name in METHODS:
        segment(small[0], name)
        times = [cpu_seconds(partial(segment, image, name), 1) for image in small]
        ratio = cpu_seconds(partial(segment, large, name), 2) / fmean(times)
        rows.append([name, f"{max(times) * 1000:.0f}", f"{ratio:.1f}"])
    print_table(
        "Cost of each method", ["Method", "Slowest of ten, ms", "Times as long on all ten at once"], rows
    )


SECTIONS = (reference, methods, speed, scaling, studies.noise, studies.spaces, studies.leaves)


def main() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for section in chosen_sections(*SECTIONS, on_request=[studies.gallery]):
        section()


if __name__ == "__main__":
    main()
