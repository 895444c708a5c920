import io

import pytest
import typer

from calibration import load_calibration
from leaflab.cli.guide import guide_operator


def test_a_simulated_session_and_its_verification(cli, tmp_path):
    out = tmp_path / "x.cal"
    result = cli(
        "calibrate",
        "session",
        "--scanner",
        "sim",
        "--spectrometer",
        "sim",
        "-o",
        out,
        "--chips",
        30,
        "--dpi",
        75,
    )
    assert "28 of 30 chips measured. Cross-validated" in result.stderr
    assert len(load_calibration(out).chips) == 30
    assert "The calibration holds" in cli("calibrate", "verify", out, "--scanner", "sim").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--scanner, --camera"),
        (("--scanner", "test:0"), "sim for both"),
        (("--scanner", "sim", "--chips", 5), "at least 12"),
        (("--scanner", "sim", "--set", "magic=1"), "magic"),
        (("--scanner", "sim", "--model", "magic"), "no model called"),
    ],
)
def test_bad_options_are_refused_before_any_work(cli, tmp_path, arguments, cause):
    result = cli(
        "calibrate", "session", "--spectrometer", "sim", "-o", tmp_path / "x.cal", *arguments, exit_code=2
    )
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_person_at_a_terminal(begin, tmp_path, monkeypatch, capsys):
    names_file = tmp_path / "page one.txt"

    class Keyboard(io.StringIO):
        """Moves things on the bench, then types what a person would."""

        first_lines = iter(["missing.txt", str(names_file), "d", "what"])

        def readline(self):
            step = session.step
            names = session.operator.act(step).names
            names_file.write_text("\n".join(names))
            return next(self.first_lines, "d" if step.kind == "chip" and step.measured == 13 else "") + "\n"

    monkeypatch.setattr("sys.stdin", Keyboard())
    with begin(tmp_path / "x.cal") as session:
        chips = guide_operator(session).calibration.chips
    shown = capsys.readouterr().err
    assert len(chips) == 13
    assert all(" S " in id for id in chips.ids)
    for expected in ("missing.txt cannot be read", "Type one of", ">██<", "Put the probe on page 1, row"):
        assert expected in shown

    monkeypatch.setattr("sys.stdin", io.StringIO())
    with begin(tmp_path / "y.cal") as session, pytest.raises(typer.Abort):
        guide_operator(session)
