"""Messages are in the user's words: no request path, no command-line option and no path on the server."""

import re

import pytest

from leaflab.service.flags import flag_meaning
from leaflab.workflows.measure.flags import FLAGS

NOT_FOR_USERS = re.compile(r"\b(body|query|path)\.\w|--\w|/tmp|draft-|[0-9a-f]{64}")
IMAGER = {"kind": "scanner", "name": "sim"}


@pytest.mark.parametrize(
    ("route", "body", "fields", "words"),
    [
        ("captures", IMAGER | {"dpi": 3}, ["dpi"], "The resolution (dpi) must be at least 10."),
        ("captures", IMAGER | {"resolution": "x"}, ["resolution"], "must be a whole number"),
        ("captures", IMAGER | {"calibration": "x"}, ["calibration"], "The calibration must be"),
        ("captures", IMAGER | {"sampel": "x"}, ["sampel"], "no setting called “sampel”"),
        ("captures", {"kind": "scanner", "name": "other"}, [], "not started with that scanner"),
        ("libraries", {"name": " "}, ["name"], "The name must not be empty."),
        ("measurements", {"options": {"square_mm": 0}}, ["square_mm"], "side of the square"),
        (f"measurements/{'0' * 64}/edits", {"action": "erase", "points": [[1, 1]]}, ["radius"], "brush size"),
    ],
)
def test_a_refused_request_names_its_field(service, route, body, fields, words):
    failure = service.api.post(route, json=body).json()
    assert failure["fields"] == fields and words in failure["detail"]
    assert not NOT_FOR_USERS.search(failure["detail"])


@pytest.mark.parametrize("route", ["captures", "calibrations", "libraries", "lesion-models", "sample-tables"])
def test_a_wrong_file_is_refused_by_name_and_not_kept(service, route):
    before = set(service.folder.glob("files/*/*"))
    response = service.api.post(f"{route}/upload", files={"file": ("C:\\notes é.txt", b"Dear diary" * 20)})
    assert response.status_code == 422 and "notes é.txt" in response.json()["detail"]
    assert not NOT_FOR_USERS.search(response.json()["detail"])
    assert set(service.folder.glob("files/*/*")) == before


def test_a_failed_job_names_its_fields(service, ovals):
    failed = service.wait(service.upload(ovals(), dpi=100, ruler="mm")["job"])
    assert failed["fields"] == ["dpi", "ruler"] and not NOT_FOR_USERS.search(failed["message"])


def test_no_flag_is_explained_with_an_option():
    assert [flag for flag in FLAGS if NOT_FOR_USERS.search(flag_meaning(flag))] == []
