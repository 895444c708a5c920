"""Adding a captured page of chips to a session."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from calibration.chips import PageChip, find_chips, name_chips
from calibration.glare import remove_glare
from imaging import SET_BY_USER, Image, InputError, atomic_path
from leaflab.workflows.session.journal import Journal
from leaflab.workflows.session.pictures import page_preview

_SAME_RGB = 0.01


def add_page(journal: Journal, image: Image, names: Sequence[str], *, replace_last: bool) -> str:
    """Find the page's chips and save them. Return a message for the operator."""
    record = journal.record
    earlier = record.pages[:-1] if replace_last else record.pages
    settings = dict(image.origin.settings)
    if earlier:
        # An older release recorded fewer settings, and may have begun this session.
        kept = record.settings.keys() | {SET_BY_USER}
        if changed := sorted(name for name in kept if settings.get(name) != record.settings.get(name)):
            raise InputError(
                f"The earlier pages were captured with another {', '.join(changed)}. Use the same settings."
            )
        settings = record.settings
    if record.setup.glare:
        image = remove_glare(image, record.setup.glare)
    number = len(earlier) + 1
    chips = find_chips(image, number)
    if not chips:
        raise InputError(
            "No chips were found. They must be rectangles of one size that do not touch each other or the "
            "edge."
        )
    for page in earlier:
        if _is_same_page(page, chips):
            raise InputError(f"That is page {page[0].page} again. Turn to the next.")
    if names:
        chips = name_chips(chips, names)

    with atomic_path(journal.page_picture(number)) as temporary:
        temporary.write_bytes(page_preview(image))
    journal.update(pages=(*earlier, tuple(chips)), settings=settings)
    problems = Counter(chip.problem for chip in chips if chip.problem)
    left_out = "".join(f" Left out as {problem}: {count}." for problem, count in problems.items())
    return f"Page {number} has {len(chips)} chips in {chips[-1].row} rows.{left_out}"


def _is_same_page(first: Sequence[PageChip], second: Sequence[PageChip]) -> bool:
    if len(first) != len(second):
        return False
    differences = np.abs(np.subtract([chip.rgb for chip in first], [chip.rgb for chip in second]))
    return bool(np.quantile(differences.max(axis=1), 0.9) < _SAME_RGB)
