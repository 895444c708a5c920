import socket
from pathlib import Path

import pytest

from acquisition.scanner.config import environment_for
from imaging import InputError
from leaflab.workflows.devices import open_scanner, open_spectrometer


@pytest.fixture
def system_config(tmp_path, monkeypatch):
    (tmp_path / "dll.d").mkdir()
    files = {
        "dll.conf": "net\nescl\nepson2\npixma # Canon\n#genesys\ndell1600n_net\n",
        "dll.d/makers": "airscan\nbrother4\nepkowa\nplustek\nsmfp\n",
        "epkowa.conf": "usb\nnet scanner.invalid 1865\n",
        "epson2.conf": "usb\n  net autodiscovery\nnet scanner.invalid\n",
        "pixma.conf": "networking=yes\nbjnp://scanner.invalid\n",
        "plustek.conf": "[usb] 0x04A9 0x220D\noption warmup 0\n",
        "net.conf": "scanner.invalid\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("SANE_CONFIG_DIR", str(tmp_path))


def private_config(name):
    with environment_for(name, network=False) as environment:
        return {
            path.name: path.read_text().split() for path in Path(environment["SANE_CONFIG_DIR"]).iterdir()
        }


def test_only_local_backends_and_settings_are_kept(system_config):
    assert private_config("auto") == {
        "dll.conf": ["brother4", "epkowa", "epson2", "pixma", "plustek"],
        "airscan.conf": ["[options]", "discovery", "=", "disable", "ws-discovery", "=", "off"],
        "brother4.conf": [],
        "epkowa.conf": ["usb"],
        "escl.conf": [],
        "epson2.conf": ["usb"],
        "pixma.conf": ["networking=no"],
        "plustek.conf": ["[usb]", "0x04A9", "0x220D", "option", "warmup", "0"],
    }


def test_a_named_host_brings_no_others(system_config):
    assert private_config("net:scanner.invalid:x") == {"dll.conf": ["net"], "net.conf": []}


@pytest.mark.parametrize(
    "name",
    [
        "epkowa:interpreter:001:017",
        "hpaio:/usb/PSC?serial=1",
        "brother4:bus2;dev1",
        "escl:http://x.invalid:80",
    ],
)
def test_naming_a_scanner_is_enough_and_loads_only_its_backend(system_config, name):
    config = private_config(name)
    assert config["dll.conf"] == [name.partition(":")[0]]
    assert "scanner.invalid" not in str(config)


def test_an_epson_may_contact_only_the_host_in_its_name(system_config):
    assert private_config("epson2:net:mine.invalid")["epson2.conf"] == ["usb", "net", "mine.invalid"]
    assert private_config("epson2:net:autodiscovery")["epson2.conf"] == ["usb"]


def test_a_backend_that_may_search_needs_permission(system_config):
    with pytest.raises(InputError, match="may search") as refusal:
        private_config("smfp:usb;04e8")
    assert refusal.value.options == ("network",)


def test_airscan_needs_permission_where_the_system_makes_it_search(system_config, tmp_path, monkeypatch):
    assert private_config("airscan:escl:A:http://x.invalid/eSCL")["dll.conf"] == ["airscan"]
    (tmp_path / "airscan.conf").write_text("[options]\ndiscovery = enable\nws-discovery = full\n")
    monkeypatch.setattr("acquisition.scanner.driverless.SYSTEM_FOLDERS", [tmp_path])
    with pytest.raises(InputError, match="may search"):
        private_config("airscan:escl:A:http://x.invalid/eSCL")


def test_the_net_backend_never_reaches_avahi(needs_sane, tmp_path, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path / 'bus'}")
    with socket.create_server(str(tmp_path / "bus"), family=socket.AF_UNIX) as bus:
        bus.setblocking(False)
        with open_scanner("sim", route="wire"), pytest.raises(BlockingIOError):
            bus.accept()


def test_seabreeze_sends_no_discovery_packet(monkeypatch):
    class StreamsOnly(socket.socket):
        def __init__(self, family=socket.AF_INET, type=socket.SOCK_STREAM, *rest, **options):
            assert type == socket.SOCK_STREAM
            super().__init__(family, type, *rest, **options)

    monkeypatch.setattr(socket, "socket", StreamsOnly)
    with open_spectrometer("sim", route="direct") as spectrometer:
        assert spectrometer.identity == "Ocean Optics USB4000"
