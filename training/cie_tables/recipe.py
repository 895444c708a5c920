"""Copy the CIE's observers and illuminants out of colour-science, which users then need not install."""

import numpy as np

from imaging.colorimetry import CIE_TABLE

OBSERVERS = {2: "CIE 1931 2 Degree Standard Observer", 10: "CIE 1964 10 Degree Standard Observer"}


def main() -> None:
    import colour

    wavelengths = colour.MSDS_CMFS[OBSERVERS[2]].wavelengths
    powers = [
        np.interp(wavelengths, each.wavelengths, each.values) for each in colour.SDS_ILLUMINANTS.values()
    ]
    np.savez_compressed(
        CIE_TABLE,
        wavelengths=wavelengths,
        observer_2=colour.MSDS_CMFS[OBSERVERS[2]].values,
        observer_10=colour.MSDS_CMFS[OBSERVERS[10]].values,
        illuminants=list(colour.SDS_ILLUMINANTS),
        powers=powers,
    )
