"""The one-page report of a calibration."""

from collections.abc import Sequence

import numpy as np

from calibration import Calibration, compare_models
from imaging import Spectra
from leaflab.pages import render
from leaflab.workflows.calibrate.summary import describe
from leaflab.workflows.plots import Plot, Series, axis, css_colours, error_histogram, spectrum_plot

_WORST_SHOWN = 6
_SPECTRA_SHOWN = {"Median": 0.5, "90th percentile": 0.9, "Worst": 1.0}
_CHANNEL_COLOURS = ("#c0392b", "#27864a", "#2b5fc0")
_MAX_DOTS = 1000


def calibration_report(calibration: Calibration, name: str, notes: Sequence[str] = ()) -> str:
    """The report as HTML. `notes` are more sentences for the summary, such as how the chart was read."""
    chips, errors = calibration.used, calibration.validation
    worst = np.argsort(-errors.de00)[:_WORST_SHOWN]
    return render(
        "calibration_report.html",
        name=name,
        calibration=calibration,
        summary=[*describe(calibration, with_left_out=False), *notes],
        histogram=error_histogram("Cross-validated error of each chip", errors.de00),
        worst=zip(
            chips.take(worst).ids,
            css_colours(chips.lab[worst]),
            css_colours(errors.lab[worst]),
            errors.de00[worst],
            strict=True,
        ),
        comparison=compare_models(calibration),
        spectra=_spectrum_plots(calibration),
        gamut=_gamut_plots(calibration),
        sensitivities=calibration.sensitivities and _sensitivity_plot(calibration.sensitivities),
    )


def _spectrum_plots(calibration: Calibration) -> list[Plot]:
    chips, errors = calibration.used, calibration.validation
    if chips.reflectance is None or errors.spectra is None or errors.rms is None:
        return []
    ranked = np.argsort(errors.rms)
    rows = {title: ranked[round(share * (len(ranked) - 1))] for title, share in _SPECTRA_SHOWN.items()}
    return [
        spectrum_plot(
            f"{title}: {chips.ids[row]}, RMS {errors.rms[row]:.3f}",
            chips.reflectance[row],
            errors.spectra[row],
        )
        for title, row in rows.items()
    ]


def _gamut_plots(calibration: Calibration) -> list[Plot]:
    lab = np.random.default_rng(0).permutation(calibration.used.lab)[:_MAX_DOTS]
    lightness, a, b = lab.T
    chroma, colours = np.hypot(a, b), css_colours(lab)
    hues = [Series("dots", a, b, colours)]
    tones = [Series("dots", chroma, lightness, colours)]
    return [
        Plot(
            "Colours of the chips: a* and b*",
            axis("a*", a.min(), a.max()),
            axis("b*", b.min(), b.max()),
            hues,
        ),
        Plot(
            "Colours of the chips: chroma and L*",
            axis("Chroma", 0, chroma.max()),
            axis("L*", 0, max(100, lightness.max())),
            tones,
        ),
    ]


def _sensitivity_plot(curves: Spectra) -> Plot:
    relative = curves.values / np.abs(curves.values).max()
    series = [
        Series("line", curves.wavelengths, values, colour, channel)
        for channel, values, colour in zip(curves.ids, relative, _CHANNEL_COLOURS, strict=True)
    ]
    wavelengths = axis("Wavelength, nm", curves.wavelengths[0], curves.wavelengths[-1])
    return Plot(
        "Estimated sensitivity of the device's R, G and B",
        wavelengths,
        axis("Relative, including the lamp", relative.min(), 1),
        series,
    )
