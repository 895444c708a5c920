"""Lobes and teeth, on drawn outlines whose true counts are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from leafid.curves import to_curve
from leafid.outline import trace_outline
from leafid.traits.lobes import count_lobes
from leafid.traits.swings import find_swings
from leafid.traits.teeth import count_teeth

Y, X = np.mgrid[-260:260, -260:260] + np.array([0.27, 0.41])[:, None, None]
SIGNALS = arrays(float, 40, elements=st.floats(0, 1))


def swing_sizes(signal):
    closed = np.pad(signal, 1, constant_values=9)
    sizes = np.sort(np.ptp(closed[find_swings(closed)], axis=1))[::-1]
    return np.pad(sizes, (0, len(signal) - len(sizes)))


@given(SIGNALS, SIGNALS)
def test_noise_changes_no_swing_by_more_than_its_own_size(signal, noise):
    assert swing_sizes(signal + 0.05 * noise) == pytest.approx(swing_sizes(signal), abs=0.0501)


def test_a_swing_within_another_does_not_break_it_up():
    assert swing_sizes(np.array([0, 3, 2, 5, 1, 4, 0.5]))[:4].tolist() == [4.5, 3, 1, 0]


@settings(max_examples=8)
@given(st.integers(0, 359), st.sampled_from([3, 4, 5]))
def test_each_leaflet_is_one_lobe(degrees, pairs):
    heading = np.exp(1j * np.radians(degrees))
    place = (X + 1j * Y) / heading
    along, across = place.real, place.imag
    mask = ((abs(across) < 3) & (abs(along) < 170)) | (np.hypot((along - 190) / 55, across / 20) < 1)
    for foot in np.linspace(-160, 100, pairs):
        mask |= np.hypot((along - foot) / 22, (abs(across) - 65) / 66) < 1
    base, apex = complex(259.59, 259.73) + heading * np.array([-170, 245])
    outline = to_curve(trace_outline(mask))
    margin = np.roll(outline, -np.abs(outline - base).argmin())
    intact = np.zeros(len(margin), bool)
    assert count_lobes(margin, np.linspace(base, apex, 33), np.sqrt(mask.sum()), intact) == 2 * pairs + 1


@given(st.floats(0.8, 1.25))
def test_shallow_teeth_are_counted_alike_in_a_sharp_scan_and_a_soft_one(sharpness):
    assert count_teeth(sharpness * np.linspace(0.3, 0.45, 60), 0) == pytest.approx(58, abs=2)


def test_one_tear_does_not_hide_shallow_teeth():
    turns = np.linspace(0.25, 0.45, 60)
    assert count_teeth(np.append(turns, (3.9, 2.3)), 0) == pytest.approx(count_teeth(turns, 0), rel=0.06)
