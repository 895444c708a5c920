"""Fit the finder without the studies, to score it on labs that it has not seen. Then go on with them."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from segmentation.leaves.detection.network import WEIGHTS
from training.common import markdown_table, write_scores
from training.finder.cutouts import single_leaf_sources
from training.finder.export import export
from training.finder.fitting import fit
from training.finder.judges import fit_judges, gather_lessons
from training.finder.labs import add_labs
from training.finder.network import Finder
from training.finder.scores import score_labs
from training.finder.sources import Sources

_FIRST_STEPS, _SECOND_STEPS, _BATCH = 29_000, 44_000, 10
_JUDGED_PICTURES = 9000


def _judge_and_score(sources: Sources) -> dict[str, str]:
    fit_judges(gather_lessons(sources, range(_JUDGED_PICTURES)))
    return score_labs()


def _ship_and_score(finder: Finder, sources: Sources) -> dict[str, str]:
    export(finder, WEIGHTS)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # A process loads the weights only once.
        return fresh.submit(_judge_and_score, sources).result()


def main() -> None:
    sources, workers = single_leaf_sources(), max(1, (os.cpu_count() or 1) - 1)
    first = fit(sources, _FIRST_STEPS, real_share=0.06, seed=1, batch=_BATCH, workers=workers)
    held_out = _ship_and_score(first, sources)
    add_labs(sources)
    second = fit(sources, _SECOND_STEPS, real_share=0.18, seed=2, start=first, batch=_BATCH, workers=workers)
    rows = [(name, held_out[name], score) for name, score in _ship_and_score(second, sources).items()]
    write_scores("finder", markdown_table(["", "First fit, labs held out", "Shipped, labs fitted"], rows))
