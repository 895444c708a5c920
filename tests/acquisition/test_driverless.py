"""SANE's own eSCL backends, opened with no search, on a scanner that this test serves on loopback."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from threading import Thread

import numpy as np
import PIL.Image
import pytest

from acquisition import DeviceNotFoundError, ScanSettings, take_inventory
from acquisition.scanner import driverless
from acquisition.scanner.search import resolve_name
from leaflab.workflows.devices import open_scanner

NAMESPACES = 'xmlns:scan="http://schemas.hp.com/imaging/escl/2011/05/03" xmlns:pwg="http://www.pwg.org/schemas/2010/12/sm"'
CAPABILITIES = f"""<?xml version="1.0"?><scan:ScannerCapabilities {NAMESPACES}>
<pwg:Version>2.6</pwg:Version><pwg:MakeAndModel>Acme Leaf 100</pwg:MakeAndModel>
<scan:Platen><scan:PlatenInputCaps>
<scan:MinWidth>16</scan:MinWidth><scan:MaxWidth>600</scan:MaxWidth>
<scan:MinHeight>16</scan:MinHeight><scan:MaxHeight>900</scan:MaxHeight>
<scan:SettingProfiles><scan:SettingProfile>
<scan:ColorModes><scan:ColorMode>RGB24</scan:ColorMode></scan:ColorModes>
<scan:DocumentFormats><pwg:DocumentFormat>image/jpeg</pwg:DocumentFormat></scan:DocumentFormats>
<scan:SupportedResolutions><scan:DiscreteResolutions><scan:DiscreteResolution>
<scan:XResolution>300</scan:XResolution><scan:YResolution>300</scan:YResolution>
</scan:DiscreteResolution></scan:DiscreteResolutions></scan:SupportedResolutions>
</scan:SettingProfile></scan:SettingProfiles></scan:PlatenInputCaps></scan:Platen></scan:ScannerCapabilities>"""
STATUS = f"""<?xml version="1.0"?><scan:ScannerStatus {NAMESPACES}>
<pwg:Version>2.6</pwg:Version><pwg:State>Idle</pwg:State></scan:ScannerStatus>"""
GREEN = (60, 110, 40)


class Scanner(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith("NextDocument"):
            picture = BytesIO()
            PIL.Image.new("RGB", (600, 900), GREEN).save(picture, "JPEG")
            pages, self.server.pages = self.server.pages, 0
            self.reply(200 if pages else 404, picture.getvalue() if pages else b"")
        else:
            self.reply(200, (CAPABILITIES if self.path.endswith("Capabilities") else STATUS).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.pages = 1
        self.reply(201, b"", Location=f"http://127.0.0.1:{self.server.server_port}/eSCL/ScanJobs/1")

    def do_DELETE(self):
        self.reply(200, b"")

    def reply(self, status, content, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scanner) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(params=["escl", "airscan"])
def backend(request, needs_sane, tmp_path, monkeypatch):
    folders = [*Path("/usr/lib").glob("*/sane"), *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)]
    if not any(Path(folder, f"libsane-{request.param}.so.1").exists() for folder in folders):
        pytest.skip(f"needs SANE's {request.param} backend")
    (tmp_path / "dll.conf").write_text(request.param)
    monkeypatch.setenv("SANE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setattr(driverless, "IPP_USB_STATE", tmp_path)
    return request.param


def test_a_url_is_enough(backend, port):
    with open_scanner(f"http://127.0.0.1:{port}") as scanner:
        image = scanner.scan(ScanSettings(dpi=200))
    assert "Acme Leaf 100" in image.origin.device and image.origin.settings["driverless"]
    assert image.scale.dpi == pytest.approx(300) and image.width == pytest.approx(600, abs=2)
    assert np.median(image.pixels, axis=(0, 1)) == pytest.approx(GREEN, abs=2)


def test_a_usb_scanner_behind_ipp_usb_is_listed_and_found_by_its_model(backend, port, tmp_path):
    (tmp_path / "acme.state").write_text(f'[device]\nhttp-port       = {port}\ndns-sd-name     = "Acme"\n')
    (listed,) = [device for device in take_inventory().devices if device.kind == "scanner"]
    with open_scanner("leaf 100") as scanner:
        assert scanner.identity == listed.identity


def test_a_name_from_a_search_is_looked_up_in_the_configuration(tmp_path, monkeypatch):
    (tmp_path / "dll.conf").write_text("airscan")
    (tmp_path / "airscan.conf").write_text(
        '[devices]\n"Lab MFP" = http://x.invalid:9095/eSCL, WSD\n"Old" = disable'
    )
    monkeypatch.setenv("SANE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setattr(driverless, "IPP_USB_STATE", tmp_path)
    assert (
        resolve_name("airscan:w1:Lab MFP", network=False) == "airscan:wsd:Lab MFP:http://x.invalid:9095/eSCL"
    )
    with pytest.raises(DeviceNotFoundError, match="by its URL"):
        resolve_name("airscan:e0:Another", network=False)
