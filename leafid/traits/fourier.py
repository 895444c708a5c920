"""Elliptic Fourier descriptors of the blade (Kuhl and Giardina, 1982)."""

import numpy as np
from numpy.typing import NDArray

from leafid.traits.midline import Midline

HARMONICS = 20


def elliptic_fourier(midline: Midline) -> NDArray[np.float64]:
    """A row (a, b, c, d) for each harmonic n: x = Σ a cos nt + b sin nt, and y = Σ c cos nt + d sin nt.

    The blade points along x with unit length and y upward, and is traced anticlockwise from its apex. Its own
    base and apex fix the pose, because the first ellipse leaves it to chance for a round blade.
    """
    base, apex = midline.line[0], midline.line[-1]
    posed = np.conj((midline.outline[::-1] - base) / ((apex - base) or 1))
    outline = np.roll(posed, 1)
    x, y = (2 * np.fft.rfft(axis)[1 : HARMONICS + 1] / len(outline) for axis in (outline.real, outline.imag))
    return np.column_stack([x.real, -x.imag, y.real, -y.imag])
