"""Chip sessions through the service, with what can go wrong in them."""

import numpy as np

import simulators
from calibration import load_calibration

SESSION = {"imager": {"kind": "scanner", "name": "sim"}, "spectrometer": "sim", "resolution": 75, "chips": 20}


class Operator:
    def __init__(self, service, job):
        self.service, self.job, self.answered = service, job, None
        self.look()

    def look(self):
        def is_asking(job):
            return (job["result"].get("question") or {}).get("number", self.answered) != self.answered

        self.job = self.service.wait(self.job, until=is_asking)
        self.step = self.job["result"]["step"]
        return self.step

    def answer(self, answer="ok", **more):
        self.answered = self.job["result"]["question"]["number"]
        self.service.post(f"jobs/{self.job['id']}/answer", question=self.answered, answer=answer, **more)
        return self.look()

    def carry_on(self, until):
        for _ in range(100):
            if until(self.step):
                return self.step
            self.answer()
        raise AssertionError(self.step)


def test_mishaps_in_a_session_spoil_no_reading(service, tmp_path):
    operator = Operator(service, service.post("calibrations/sessions", name="Mishaps", **SESSION))
    operator.answer()
    assert not operator.answer("redo")["failed"]
    assert (operator.answer()["pages"], operator.step["failed"]) == (2, False)
    operator.answer("done")

    step = operator.carry_on(lambda step: step["kind"] == "chip" and step["measured"] >= 16)
    for mishap, notice in (("wrong_chip", "looks like"), ("lifted_probe", "lifted probe"), ("unplugged", "")):
        after = operator.answer(mishap=mishap)
        assert after["failed"] and notice in after["notice"], mishap
        assert after["measured"] == step["measured"] and "--" not in after["notice"]

    operator.carry_on(lambda step: step["kind"] == "chip")
    operator.answer(mishap="lamp_drift")
    dropped = operator.carry_on(lambda step: "The light has changed" in step["notice"])
    assert dropped["measured"] < SESSION["chips"]

    operator.answer("unattended")
    made = service.finish(operator.job)["calibration"]
    (tmp_path / "made.cal").write_bytes(service.api.get(f"calibrations/{made}/file").content)
    readings = load_calibration(tmp_path / "made.cal").chips.spectra.values
    true = simulators.to_reported(
        np.array([simulators.ncs_spectrum(name) for page in simulators.atlas() for name in page])
    )
    errors = np.sqrt(((readings[:, None] - true) ** 2).mean(axis=2)).min(axis=1)
    assert len(readings) == SESSION["chips"] and errors.max() < 0.008
    assert not [each for each in service.get("calibrations/sessions")["items"] if each["name"] == "Mishaps"]

    refused = service.api.post(f"calibrations/{made}/verify", json={"kind": "camera", "name": "sim"})
    assert refused.status_code == 422 and "is for a scanner" in refused.text
    assert service.api.get(f"calibrations/{made}/file?format=icc").content[36:40] == b"acsp"
    assert service.api.get(f"calibrations/{made}/file?format=ti3").text.startswith("CTI3")


def test_a_paused_session_is_listed_renamed_removed_and_resumed(service):
    job, again = (service.post("calibrations/sessions", name="Monday", **SESSION) for _ in range(2))
    assert job["id"] == again["id"]
    Operator(service, job).answer()
    route = f"calibrations/sessions/{job['request']['session']}"
    assert service.api.patch(route, json={"withdrawn": True}).status_code == 409
    service.wait(service.post(f"jobs/{job['id']}/cancel"))

    service.patch(route, name="Tuesday", withdrawn=True)
    (removed,) = service.get("calibrations/sessions", withdrawn=True)["items"]
    assert (removed["name"], removed["job"]["result"]["step"]["pages"]) == ("Tuesday", 1)
    service.patch(route, withdrawn=False)
    resumed = Operator(service, service.post(f"{route}/resume"))
    assert "Resumed with 1 page" in resumed.step["notice"]
    service.wait(service.post(f"jobs/{resumed.job['id']}/cancel"))
