"""Which samples an image with no sample ID may belong to. Without that image, their totals are too small."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations

from leaflab.workflows.samples.matching import natural_order

_WORD = re.compile(r"\d+|[^\W\d_]+")


def likely_samples(sample_of_image: Mapping[str, str], without_id: Collection[str]) -> set[str]:
    """The IDs of the samples that the images `without_id` are likely to belong to.

    These are the samples whose ID is part of such an image's name. An ID from a barcode is in no name. But a
    sample's sheets are usually scanned one after another, so the images before and after it count too.
    """
    ids_by_words = defaultdict(set)
    for sample in filter(None, sample_of_image.values()):
        ids_by_words[_words(sample)].add(sample)
    likely = {
        sample for image in without_id for part in _parts(image) for sample in ids_by_words.get(part, ())
    }
    images = sorted(sample_of_image, key=natural_order)
    for order in (images, reversed(images)):
        follows_one_without_id = False
        for image in order:
            if sample := sample_of_image[image]:
                if follows_one_without_id and _words(sample) not in _parts(image):
                    likely.add(sample)
                follows_one_without_id = False
            elif image in without_id:
                follows_one_without_id = True
    return likely


def _words(text: str) -> tuple[str, ...]:
    """The runs of letters and of digits: `P01_b` gives p, 1 and b."""
    return tuple(word.lstrip("0") for word in _WORD.findall(text.casefold()))


def _parts(name: str) -> Iterator[tuple[str, ...]]:
    """Every sequence of consecutive words in a name."""
    words = _words(name)
    return (words[start:end] for start, end in combinations(range(len(words) + 1), 2))
