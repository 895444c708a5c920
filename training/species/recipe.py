"""Fit the species prior, and score priors fitted in the same way without the collection that is scored."""

import argparse
from collections.abc import Mapping
from dataclasses import replace

from leafid.recognition import Features
from leafid.recognition.prior import PRIOR_FILE, save_prior
from training.common import markdown_table, write_scores
from training.species.fitting import PriorFitter
from training.species.leaves import (
    LEAFSNAP,
    LEAFSNAP_REPORTING,
    LEAFSNAP_TUNING,
    SCANNED,
    Collection,
    Describer,
    collections,
    open_describers,
)
from training.species.scores import Figures, Protocol, score_lda, score_misfiled, score_recogniser


def main(cache_file: str | None = None) -> None:
    everything = collections()
    with open_describers(cache_file) as describers:
        fitter = PriorFitter(everything, describers)
        save_prior(fitter.prior(), PRIOR_FILE)
        write_scores("species", held_out_scores(everything, describers, fitter))


def held_out_scores(
    everything: Mapping[str, Collection], describers: Mapping[Features, Describer], fitter: PriorFitter
) -> str:
    classical = describers[Features.CLASSICAL]
    default, pretrained, peer, misfiled = {}, {}, {}, {}
    for name in (LEAFSNAP_REPORTING, *SCANNED):
        prior, protocols = fitter.prior(without=[name]), _protocols(name, everything)
        for label, protocol in protocols.items():
            default[label] = score_recogniser(protocol, classical, prior)
            if protocol.species is not None or protocol.form == "silhouette":
                continue
            if protocol.form == "original" and protocol.leaves <= 5:
                pretrained[label] = score_recogniser(protocol, describers[Features.PRETRAINED], prior)
            if protocol.leaves > 1:
                peer[label] = score_lda(protocol, classical)
        if name in LEAFSNAP:
            default["Leafsnap, 5 leaves, prior from scans alone"] = score_recogniser(
                protocols["Leafsnap, 5 leaves"], classical, fitter.prior(without=LEAFSNAP)
            )
        misfiled[name] = score_misfiled(Protocol(everything[name], species=10, seeds=20), classical, prior)
    tables = {
        "Default features": default,
        "scikit-learn's shrinkage LDA on the same features": peer,
        "Pretrained features": pretrained,
        "Leaves that `library evaluate` lists as mislabelled": misfiled,
    }
    return "\n\n".join(f"### {title}\n\n{_table(rows)}" for title, rows in tables.items())


def _protocols(name: str, everything: Mapping[str, Collection]) -> dict[str, Protocol]:
    collection = everything[name]
    if name in SCANNED:
        base = Protocol(collection, seeds=20)
        extra = {
            f"{name}, 20 leaves": replace(base, leaves=20, seeds=10),
            f"{name}, 5 leaves, simulated photos as queries": replace(base, form="photo", seeds=5),
        }
    else:
        name, extra = "Leafsnap", {}
        base = Protocol({**everything[LEAFSNAP_TUNING], **collection}, queried=collection, seeds=20)
    return {
        f"{name}, 5 leaves": base,
        f"{name}, 1 leaf": replace(base, leaves=1, seeds=10),
        f"{name}, 5 leaves of only 5 species": Protocol(collection, species=5, seeds=30),
        f"{name}, 5 leaves, silhouettes as queries": replace(base, form="silhouette", seeds=5),
        **extra,
    }


def _table(rows: Mapping[str, Figures]) -> str:
    cells = [
        [label, *(f"{value:.{1 if '%' in column else 3}f}" for column, value in figures.items())]
        for label, figures in rows.items()
    ]
    return markdown_table(["Library", *next(iter(rows.values()))], cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", help="a file in which to keep the leaves' features between runs")
    main(parser.parse_args().cache)
