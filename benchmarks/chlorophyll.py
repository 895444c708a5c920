"""Chlorophyll of real leaves from 30 assays, on simulated devices: python -m benchmarks.chlorophyll"""

from dataclasses import replace

import numpy as np

from benchmarks.calibration import LEAVES, SEEDS, print_table
from calibration import fit_assay, fit_calibration
from imaging import srgb_to_lab
from imaging.tables import read_table
from training.leaf_prior.devices import MUNSELL, SPECTRA, capture, sensors, split

ROUTES = ("Calibration with spectra", "Calibration without spectra", "No calibration")


def main() -> None:
    traits = read_table(SPECTRA / "leaves" / "angers_276_traits.csv")
    assayed = dict(zip(traits.ids(), traits.numbers([traits.find("chlorophyll_ug_cm2")])[:, 0], strict=True))
    figures: dict[str, list] = {route: [] for route in ROUTES}
    for sensor in sensors().values():
        for seed in SEEDS:
            chips = split(capture(sensor, MUNSELL, seed), 126, seed)[0]
            spectral, chart = fit_calibration(chips), fit_calibration(replace(chips, spectra=None))
            parts = split(capture(sensor, LEAVES, seed + 10), 30, seed)
            amounts, truth = (np.array([assayed[name] for name in part.ids]) for part in parts)
            colours = (
                [spectral.predict(part.rgb, "leaves", "black").spectra for part in parts],
                [chart.predict(part.rgb, "leaves", "black").lab for part in parts],
                [srgb_to_lab(part.rgb) for part in parts],
            )
            for route, (train, test) in zip(ROUTES, colours, strict=True):
                assay = fit_assay(train, amounts)
                error = assay.estimate(test, test) - truth
                squared = np.nanmean(error**2)
                figures[route].append(
                    [assay.rmse, squared**0.5, 1 - squared / truth.var(), np.isnan(error).mean()]
                )
    rows = []
    for route, runs in figures.items():
        stated, actual, r2, withheld = np.mean(runs, axis=0)
        rows.append([route, f"{stated:.1f}", f"{actual:.1f}", f"{r2:.2f}", f"{withheld:.1%}"])
    header = ["Colour from", "Stated RMS error", "On the other leaves", "R²", "No figure given"]
    print_table(f"Chlorophyll of ANGERS leaves, µg/cm², over {len(runs)} runs", header, rows)


if __name__ == "__main__":
    main()
