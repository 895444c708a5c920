"""Every method by name, with its section in Skarbek and Koschan, "Colour Image Segmentation: A Survey".

A method's module is imported only when it is used.
"""

from difflib import get_close_matches
from functools import partial

from imaging import InputError
from segmentation.methods.method import Method

DEFAULT_METHOD = "learned-merge"

_dichromatic = partial(Method, module="physics.dichromatic", dichromatic=True)

_CATALOGUE = (
    Method(DEFAULT_METHOD, "", "leaflab", "default.learned", min_area=0, megapixels=0.16),
    Method("chromaticity-threshold", "4.1.1", "Bonsiepen & Coy 1991", "pixel.thresholds"),
    Method("recursive-histogram", "4.1.2", "Ohlander et al. 1978", "pixel.recursive"),
    Method("decorrelated-histogram", "4.1.3", "Ohta et al. 1980", "pixel.recursive"),
    Method("opponent-histogram", "4.1.4", "Holla 1982", "pixel.opponent"),
    Method("opponent-histogram-fill", "4.1.5", "vom Stein & Reimers 1983", "pixel.opponent"),
    Method("saturation-intensity-threshold", "4.1.6", "Lin & Chen 1991", "pixel.thresholds"),
    Method("munsell-histogram", "4.1.7", "Tominaga 1986", "pixel.recursive"),
    Method("principal-axis-histogram", "4.1.8", "Tominaga 1990", "pixel.recursive"),
    Method("condensed-nearest-neighbour", "4.2.1", "Ferri & Vidal 1992", "pixel.prototypes", trained=True),
    Method("pca-median-cut", "4.2.2", "Umbaugh et al. 1993", "pixel.trees"),
    Method("vector-median-tree", "4.2.3", "Skarbek", "pixel.trees"),
    Method("mixture-line-clustering", "4.2.4", "Lauterbach & Anheier 1993", "pixel.clusters"),
    Method("cylindrical-clustering", "4.2.5", "Celenk 1988", "pixel.clusters"),
    Method("hue-backprojection", "4.2.6", "Hild et al. 1992", "pixel.clusters"),
    Method("scale-space-fuzzy", "4.3.1", "Lim & Lee 1990", "pixel.fuzzy"),
    Method("iterative-fuzzy", "4.3.2", "Huntsberger et al. 1985", "pixel.fuzzy"),
    Method("pyramid-fuzzy", "4.3.3", "Trivedi & Bezdek 1986", "pixel.fuzzy"),
    Method("quadtree-split", "5.1", "Skarbek", "area.quadtrees", min_area=0),
    Method("quadtree-merge", "5.1", "Skarbek", "area.quadtrees", min_area=0),
    Method("boundary-relaxation", "5.2.1", "Taylor & Lewis 1992", "area.growing"),
    Method("uniform-block-clustering", "5.2.2", "Amadasun & King 1988", "area.tiles"),
    Method("regression-quadtree", "5.2.3", "Ismaili & Gillies 1994", "area.quadtrees"),
    Method("feature-flow", "5.2.4", "Skarbek", "area.tiles", trained=True),
    Method("kolmogorov-smirnov-growing", "5.2.5", "Fesharaki & Hellestrand 1993", "area.linking"),
    Method("colour-watershed", "5.2.6", "Meyer 1992", "area.growing", trained=True),
    Method("hexagonal-linking", "5.2.7", "after Priese & Rehrmann 1992-93", "area.linking"),
    Method("recursive-spanning-tree", "5.2.8", "Vlachos & Constantinides 1992", "area.merging"),
    Method("hierarchical-components", "5.2.9", "Westman et al. 1990", "area.linking"),
    Method("force-field-growing", "5.2.10", "after Brand 1993", "area.rectangles", trained=True),
    Method("histogram-fisher-merge", "5.3.1", "Schettini 1993", "area.merging"),
    Method("scale-space-mrf", "5.3.2", "after Huang et al. 1992", "area.markov"),
    Method("texture-gmrf", "5.3.3", "after Panjwani & Healey 1993", "area.markov"),
    Method("chromatic-achromatic-split", "5.3.4", "Tseng & Chang 1992", "area.perceptual"),
    Method("seeded-growing", "6.1.10", "Gauch & Hsia 1992", "area.growing"),
    Method("variance-split-merge", "6.1.10", "Gauch & Hsia 1992", "area.merging"),
    Method("contour-tracking", "6.1.1", "Yachida & Tsuji 1971", "edge.contours"),
    Method("fuzzy-edges", "6.1.2", "Huntsberger & Descalzi 1985", "edge.windows"),
    Method("step-fit-edges", "6.1.3", "Nevatia 1977", "edge.step_fit"),
    Method("vector-median-edges", "6.1.4", "Skarbek", "edge.windows"),
    Method("contour-complement", "6.1.5", "Lanser 1993", "edge.gradients"),
    Method("tensor-gradient-edges", "6.1.6", "Chapron 1992", "edge.gradients"),
    Method("rectangle-colour-test", "6.1.7", "after Baker et al. 1989", "edge.rectangles", trained=True),
    Method("offset-gaussian-edges", "6.1.8", "Young 1986", "edge.gradients"),
    Method("directional-derivative-edges", "6.1.10", "Gauch & Hsia 1992", "edge.gradients"),
    Method("line-process-mrf", "6.2.1", "Daily 1989", "edge.line_processes"),
    Method("hue-line-process", "6.2.2", "Perez & Koch 1994", "edge.line_processes"),
    Method("coupled-line-process", "6.2.3", "after Wright 1989", "edge.line_processes"),
    _dichromatic("dichromatic-growing", "7.1.1", "after Klinker et al. 1988-90"),
    _dichromatic("hue-saturation-reflection", "7.1.2", "Bajcsy et al. 1989-90"),
    _dichromatic("chromaticity-lines", "7.1.3", "Schlüns & Wittig 1993"),
    Method("spectral-crosspoint", "7.2.1", "Rubin & Richards 1982-84", "physics.material_edges"),
    Method("double-opponent-edges", "7.2.2", "Gershon et al. 1986", "physics.material_edges"),
    Method("normalised-colour-splitting", "7.2.3", "Healey 1989-92", "physics.material_regions"),
    Method("edge-classification-merge", "7.2.4", "Koschan", "physics.edge_classification"),
)

METHODS = {method.name: method for method in _CATALOGUE}


def find_method(name: str | None) -> Method:
    """The method of this name, or the default."""
    if name is None or name == "default":
        return METHODS[DEFAULT_METHOD]
    if name not in METHODS:
        guesses = get_close_matches(name, METHODS, n=1)
        hint = f" Did you mean {guesses[0]}?" if guesses else f" Choose from {', '.join(METHODS)}."
        raise InputError(f"There is no segmentation method named {name!r}.{hint}")
    return METHODS[name]
