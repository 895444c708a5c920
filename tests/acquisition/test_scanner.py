from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simulators
from acquisition import (
    Area,
    DeviceBusyError,
    DeviceError,
    DeviceLostError,
    DeviceNotFoundError,
    DeviceStateError,
    ScanSettings,
    connect_scanner,
)
from acquisition.scanner.frames import Frame
from imaging import InputError
from imaging.sane_status import SaneError, SaneStatus
from leaflab.workflows.devices import open_scanner
from simulators.backend import Option
from simulators.wire import Fault, SimulatedSane

SMALL = ScanSettings(dpi=100, area=Area(10, 20, 60, 40))
TEST_BACKEND_DEADLINE_S = 10  # it sometimes hangs at the end of a scan


def pattern(**options):
    return ScanSettings(
        dpi=100, area=Area(0, 0, 60, 50), options={"test-picture": "Color pattern", **options}
    )


@pytest.mark.parametrize("depth", [8, 16])
def test_a_scan_arrives_bit_for_bit(scanner_route, bench, depth):
    with open_scanner("sim", bench, route=scanner_route) as scanner:
        image = scanner.scan(ScanSettings(dpi=300, area=Area(30, 40, 101, 77), depth=depth))
    assert np.array_equal(image.pixels, simulators.Bench().scan(300, (30, 40, 131, 117), depth))
    assert image.origin.device == bench.scanner.name
    assert image.origin.settings == {"mode": "Color", "brightness": 0, "resolution": 300, "depth": depth}


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (Fault.JAM, DeviceStateError, "jammed"),
        (Fault.COVER_OPEN, DeviceStateError, "cover is open"),
        (Fault.BUSY, DeviceBusyError, "busy"),
        (Fault.UNPLUG, DeviceLostError, "cable"),
        (Fault.SHORT_READ, DeviceLostError, "ended early"),
        (Fault.HANG, DeviceLostError, "did not answer|stopped sending"),
    ],
)
def test_a_fault_is_an_error_and_the_next_scan_is_whole(scanner_route, faults, fault, error, words):
    deadline_s = 3 if fault is Fault.HANG else None
    with open_scanner("sim", route=scanner_route, faults=faults, deadline_s=deadline_s) as scanner:
        faults.inject(fault)
        with pytest.raises(error, match=words):
            scanner.scan(SMALL)
        assert scanner.scan(SMALL).pixels.shape == (157, 236, 3)


@pytest.mark.usefixtures("needs_sane")
class TestOnSanesTestBackend:
    def test_awkward_layouts_give_the_same_picture(self):
        with open_scanner("test:0", deadline_s=TEST_BACKEND_DEADLINE_S) as scanner:
            plain = scanner.scan(pattern()).pixels
            assert plain.dtype == np.uint16 and len(np.unique(plain)) > 256
            padded = scanner.scan(pattern(ppl_loss=7)).pixels
            assert np.array_equal(padded, plain[:, :-7])
            passes = scanner.scan(pattern(three_pass="yes", three_pass_order="GBR")).pixels
            assert np.array_equal(passes, plain)
            dribbled = scanner.scan(pattern(read_limit=True, read_limit_size=1001)).pixels
            assert np.array_equal(dribbled, plain)

    def test_unknown_length(self):
        with open_scanner("test:0", deadline_s=TEST_BACKEND_DEADLINE_S) as scanner:
            image = scanner.scan(ScanSettings(dpi=50, options={"hand_scanner": True}))
        assert image.pixels.shape == (334, 216, 3)

    @pytest.mark.parametrize(
        ("status", "error"),
        [("JAMMED", DeviceStateError), ("COVER_OPEN", DeviceStateError), ("EOF", DeviceLostError)],
    )
    def test_statuses(self, status, error):
        with open_scanner("test:0", deadline_s=TEST_BACKEND_DEADLINE_S) as scanner, pytest.raises(error):
            scanner.scan(pattern(read_return_value=f"SANE_STATUS_{status}"))

    def test_a_value_that_the_backend_rounds_is_refused(self):
        with (
            open_scanner("test:0", deadline_s=TEST_BACKEND_DEADLINE_S) as scanner,
            pytest.raises(InputError, match="set its int_constraint_range"),
        ):
            scanner.scan(pattern(enable_test_options=True, int_constraint_range=5))

    def test_a_second_user_is_told_until_the_first_is_done(self):
        with open_scanner("test:1"), pytest.raises(DeviceBusyError), open_scanner("test:1"):
            pass
        with open_scanner("test:1") as scanner:
            assert "frontend-tester" in scanner.identity


@pytest.fixture
def library(bench, faults):
    return SimulatedSane(bench, faults)


@pytest.mark.parametrize(("depth", "gamma", "curve"), [(None, 1.0, "User defined"), (8, 2.2, "Default")])
def test_corrections_are_turned_off_and_recorded(library, depth, gamma, curve):
    library.descriptors |= {
        "source": Option("ADF", ["ADF", "Flatbed"]),
        "gamma": Option(2.2, (0.3, 5.0, 0.0)),
        "gamma_correction": Option("Default", ["Default", "User defined"]),
        "color_correction": Option("Built in CCT profile", ["None", "Built in CCT profile"]),
        "auto_area_segmentation": Option(True, [False, True]),
        "sharpness": Option(1, (-2, 2, 1)),
        "contrast": Option(128, (0, 255, 1)),
    }
    with connect_scanner("auto", library=library) as scanner:
        settings = scanner.scan(ScanSettings(dpi=50, area=SMALL.area, depth=depth)).origin.settings
    off = {"source": "Flatbed", "color_correction": "None", "auto_area_segmentation": False, "sharpness": 0}
    assert settings.items() >= (off | {"contrast": 128, "gamma": gamma, "gamma_correction": curve}).items()


def test_a_whole_scan_is_kept_if_the_backend_then_fails(library, monkeypatch):
    def fail_once():
        monkeypatch.undo()
        raise SaneError(SaneStatus.IO_ERROR)

    with connect_scanner("auto", library=library) as scanner:
        monkeypatch.setattr(library, "cancel", fail_once)
        assert scanner.scan(SMALL).pixels.shape == scanner.scan(SMALL).pixels.shape == (157, 236, 3)
    assert library.cancel is not fail_once


def test_a_neutral_value_between_steps_becomes_the_nearest(library):
    library.descriptors["contrast"] = Option(50, (-100, 100, 3))
    with connect_scanner("auto", library=library) as scanner:
        assert scanner.scan(SMALL).origin.settings["contrast"] == -1


def test_a_listed_fraction_is_found_despite_fixed_point(library):
    library.descriptors["gamma"] = Option(1.0, [1.0, int(1.8 * 65536) / 65536])
    with connect_scanner("auto", library=library) as scanner:
        settings = scanner.scan(replace(SMALL, options={"gamma": "1.8"})).origin.settings
    assert settings["gamma"] == pytest.approx(1.8, abs=1e-4)


def test_corners_may_be_lists(library):
    library.descriptors |= {name: Option(0.0, [0.0, 10.0, 20.0], "mm") for name in ("tl_x", "tl_y")}
    library.descriptors |= {name: Option(60.0, [60.0, 70.0, 127.0], "mm") for name in ("br_x", "br_y")}
    with connect_scanner("auto", library=library) as scanner:
        assert scanner.scan(SMALL).pixels.shape == (157, 236, 3)
        assert scanner.scan(ScanSettings(dpi=50)).pixels.shape == (250, 250, 3)


def test_an_option_that_another_resets_is_refused(library):
    set_alone = library.set

    def set_and_reset(name, value):
        set_alone(name, value)
        if name == "resolution":
            set_alone("brightness", 0)

    library.set = set_and_reset
    with connect_scanner("auto", library=library) as scanner, pytest.raises(InputError, match="0, not 20"):
        scanner.scan(replace(SMALL, options={"brightness": 20}))


def test_an_invalid_value_is_not_blamed_on_the_cable(library):
    def refuse(name, value):
        raise SaneError(SaneStatus.INVAL)

    library.set = refuse
    with connect_scanner("auto", library=library) as scanner, pytest.raises(InputError, match="refuses"):
        scanner.scan(SMALL)


def test_a_depth_that_was_only_estimated_is_checked(library):
    start = library.start
    library.start = lambda: (library.set("depth", 8), start())
    with connect_scanner("auto", library=library) as scanner, pytest.raises(InputError, match="sent 8 bits"):
        scanner.scan(replace(SMALL, depth=16))


def test_a_scanner_without_sixteen_bits(library):
    library.descriptors["depth"] = Option(8, [8])
    with connect_scanner("auto", library=library) as scanner:
        assert scanner.scan(SMALL).pixels.dtype == np.uint8
        with pytest.raises(InputError, match="does not offer 16 bits"):
            scanner.scan(ScanSettings(depth=16))


@pytest.mark.parametrize("lines", [315, -1], ids=["known length", "unknown length"])
def test_a_scan_at_another_resolution_than_stated_is_refused(library, lines):
    library.parameters = lambda: ("color", True, (472, lines), 16, 472 * 6)
    library.start = lambda: None
    with (
        connect_scanner("auto", library=library) as scanner,
        pytest.raises(DeviceError, match="would be wrong"),
    ):
        scanner.scan(SMALL)


def test_another_scanner_of_the_same_model_is_not_taken_for_a_replugged_one(library, faults):
    first, second = "plustek:libusb:001:004", "plustek:libusb:001:005"
    attached = {first: "Maker One", second: "Maker One"}
    library.devices = lambda local_only: attached
    with pytest.raises(InputError, match="More than one"), connect_scanner("maker", library=library):
        pass
    with connect_scanner(first, library=library) as scanner:
        faults.inject(Fault.UNPLUG)
        del attached[first]
        with pytest.raises(DeviceLostError):
            scanner.scan(SMALL)
        with pytest.raises(DeviceNotFoundError):
            scanner.scan(SMALL)
        attached["plustek:libusb:001:006"] = "Maker One"
        assert scanner.scan(SMALL).origin.device == "Maker One"


@given(
    st.integers(1, 9), st.integers(1, 9), st.integers(0, 5), st.sampled_from([8, 16]), st.integers(-20, 20)
)
def test_a_frame_decodes_only_at_its_exact_length(width, lines, padding, depth, surplus):
    pixels = np.random.default_rng(0).integers(0, 2**depth, (lines, width, 3), dtype=f"uint{depth}")
    data = bytearray(b"".join(row.tobytes() + b"\xff" * padding for row in pixels))
    frame = Frame.from_parameters(("color", True, (width, lines), depth, len(data) // lines))
    assert np.array_equal(frame.decode(data), pixels)
    if surplus:
        with pytest.raises(DeviceLostError):
            frame.decode(data + bytes(surplus) if surplus > 0 else data[:surplus])
