"""The USB identity and detector size of each emulated spectrometer, as seabreeze expects them."""

from typing import Literal, NamedTuple


class UsbModel(NamedTuple):
    name: str
    vendor_id: int
    product_id: int
    protocol: Literal["OOI", "OBP", "OBP2"]
    """The older Ocean Optics command set, or one of two versions of the Ocean Binary Protocol."""
    pixels: int
    dark_pixels: tuple[int, ...]
    saturation: int


USB_MODELS = {
    model.name: model
    for model in (
        UsbModel("USB4000", 0x2457, 0x1022, "OOI", 3648, (*range(5, 16),), 65535),
        UsbModel("FLAMES", 0x2457, 0x101E, "OOI", 2048, (*range(6, 21),), 65535),
        UsbModel("STS", 0x2457, 0x4000, "OBP", 1024, (), 16383),
        UsbModel("HDX", 0x2457, 0x2003, "OBP", 2068, (), 65535),
        UsbModel("QEPRO", 0x2457, 0x4004, "OBP", 1044, (*range(4), *range(1040, 1044)), 200_000),
        UsbModel("SR4", 0x0999, 0x1002, "OBP2", 3648, (), 65535),
        UsbModel("SR6", 0x0999, 0x1005, "OBP2", 2048, (), 65535),
        UsbModel("HR2", 0x0999, 0x1003, "OBP2", 2110, (), 65535),
        UsbModel("HR4", 0x0999, 0x1004, "OBP2", 3648, (), 65535),
        UsbModel("HR6", 0x0999, 0x1006, "OBP2", 2048, (), 65535),
    )
}
