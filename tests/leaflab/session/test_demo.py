import re


def test_the_demo_does_the_whole_job(demo):
    folder, printed = demo.folder, demo.printed
    for name in (
        "scanner.cal",
        "chips_rgb.csv",
        "chips_spectra.csv",
        "flora.lib",
        "sheet.tif",
        "results/leaves.csv",
    ):
        assert (folder / name).is_file()
    assert len(list(folder.glob("species/*/*.png"))) == 36
    assert str(folder / "results" / "report.html") in printed
    assert "Found 6 of 6 leaves and identified 6 correctly" in printed
    chips, _, leaves, _ = map(float, re.search(r"^default(.*)$", printed, re.MULTILINE)[1].split())
    assert chips < 1.5
    assert leaves < 1.5
    assert "same physics as the leaf model" in printed
    assert re.search(r"^network", printed, re.MULTILINE)


def test_the_demo_spares_a_users_own_library(cli, tmp_path):
    (tmp_path / "flora.lib").write_text("mine")
    assert "flora.lib exists" in cli("demo", "-o", tmp_path, exit_code=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["flora.lib"]
