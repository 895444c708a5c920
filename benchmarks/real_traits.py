"""Traits of Swedish and Flavia leaves, as they are and with bites or petioles cut from their masks."""

from collections import defaultdict

import leafid
from benchmarks.common import print_table
from training.bites.scores import SCORED
from training.real_leaves import real_leaves


def real_ends() -> None:
    """Swedish leaves were scanned upright, and Flavia's have no petiole."""
    faults = defaultdict(list)
    for file, leaf, pixels in real_leaves(SCORED):
        form = leafid.analyse_form(leaf.mask, pixels)
        has_petiole = form.division.petiole is not None
        if file.parents[1].name != "swedish":
            faults["Flavia: given a petiole"].append(has_petiole)
            continue
        is_upright = _is_upright(form)
        faults["Swedish: base and apex swapped"].append(not is_upright)
        if has_petiole and is_upright:
            cut = leafid.analyse_form(form.blade_mask, pixels)
            faults["Swedish, petiole cut off: base and apex swapped"].append(not _is_upright(cut))
            faults["Swedish, petiole cut off: blade length changes by over 5 %"].append(
                abs(cut.midline.length / form.midline.length - 1) > 0.05
            )
    rows = [[name, len(found), sum(found)] for name, found in sorted(faults.items())]
    print_table("The ends of real leaves", ["Fault", "Leaves", "With the fault"], rows)


def _is_upright(form: leafid.Form) -> bool:
    return bool(form.midline.line[0].imag > form.midline.line[-1].imag)
