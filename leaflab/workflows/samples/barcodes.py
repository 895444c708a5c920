"""Reading a sample's ID from a barcode or QR code on the sheet."""

import cv2

from imaging import Encoding, Image, full_scale

_LAB_WHITE = 100.0


def read_barcodes(image: Image) -> list[str]:
    """The text of each barcode or QR code in the image, without repeats.

    A shop's product code, such as the one on a ruler, is used only if there is no other code.
    """
    import zxingcpp

    is_lab = image.encoding is Encoding.LAB
    grey = image.pixels[..., 0] if is_lab else cv2.cvtColor(image.pixels, cv2.COLOR_RGB2GRAY)
    grey = cv2.convertScaleAbs(grey, alpha=255 / (_LAB_WHITE if is_lab else full_scale(image.pixels)))
    kinds = zxingcpp.BarcodeFormat
    products = (kinds.EAN13, kinds.EAN8, kinds.UPCA, kinds.UPCE)
    codes = zxingcpp.read_barcodes(grey, text_mode=zxingcpp.TextMode.Plain)
    labels = [code for code in codes if code.format not in products] or codes
    return sorted({code.text.strip() for code in labels} - {""})
