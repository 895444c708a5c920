"""Installation advice for error messages, for the current operating system."""

import sys

NO_SANE_ON_WINDOWS = (
    "leaflab cannot drive a scanner on Windows. Scan with the maker's own program, and give its files to "
    "`leaflab measure`, or have `leaflab serve` watch its folder."
)


def how_to_install_sane() -> str:
    if sys.platform == "darwin":
        return "with Homebrew, the package sane-backends"
    return "libsane-dev on Debian, Ubuntu and Raspberry Pi OS; sane-backends-devel on Fedora"


def how_to_allow_usb(vendor: int, product: int) -> str:
    if sys.platform == "win32":
        return "Install Ocean's WinUSB driver by running `seabreeze_os_setup`, and close OceanView."
    if sys.platform == "darwin":
        return "Close any other program that uses it, and allow the accessory in System Settings."
    rule = (
        f'SUBSYSTEM=="usb", ATTR{{idVendor}}=="{vendor:04x}", ATTR{{idProduct}}=="{product:04x}", '
        'GROUP="plugdev", TAG+="uaccess"'
    )
    return f"Put this udev rule in /etc/udev/rules.d/60-leaflab.rules, then plug it in again: {rule}"
