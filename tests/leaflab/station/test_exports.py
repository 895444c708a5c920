"""What is exported: tables, samples and summaries, and Darwin Core as another project's reader sees it."""

import csv

import pytest
from dwca.darwincore.utils import qualname
from dwca.read import DwCAReader

import leaflab
from leaflab import workspace as store
from leaflab.service.tasks.context import run_job
from leaflab.service.tasks.samples import import_table
from leaflab.workspace import JobQueue, Measurement, Workspace
from tests.station_rig.contents import add_sheet, keep
from tests.station_rig.service import serving

AT_HOME = {"latitude": 47.5, "longitude": 19.1, "captured_at": "2024-05-01T21:00:00"}
ROWS = (
    {"area_mm2": 30.0, "species": "Acer campestre", "confidence": 0.9, "flags": "", **AT_HOME},
    {"area_mm2": 10.0, "species": "unknown", "flags": "unknown_species", **AT_HOME},
    {"area_mm2": 20.0, "species": "Ulmus glabra", "confidence": 0.6, "flags": "touching", **AT_HOME},
)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """A summary takes in every sheet."""
    yield from serving(tmp_path_factory.mktemp("station"))


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    capture = add_sheet(workspace, keep(workspace, b"one"), ROWS, sample="-7 ", notes='=1+1, "shade"\nNorth')
    store.confirm_species(
        workspace, capture, workspace.current(Measurement, capture).entry.leaves[2].key, "Ulmus minor"
    )
    add_sheet(workspace, keep(workspace, b"two"), [{"area_mm2": 5.0}], sample="-70")
    return workspace


def exported(workspace, **request):
    queue = JobQueue(workspace)
    run_job(workspace, job := queue.submit("exports.export", [], request))
    result = queue.get(job.id).result
    return queue.folder(job.id) / result["file"], result


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def occurrences(workspace, *terms, **request):
    with DwCAReader(str(exported(workspace, format="darwin-core", **request)[0])) as archive:
        return [tuple(row.data[qualname(term)] for term in terms) for row in archive]


def test_a_table_keeps_text_as_text_and_says_who_named_each_leaf(workspace):
    maple, elm, _ = read_rows(exported(workspace, sample=" -7", sort="area_mm2", descending=True)[0])
    columns = ("species", "confidence", "species_source", "library_species")
    assert [maple[name] for name in columns] == ["Acer campestre", "0.9", "library", "Acer campestre"]
    assert [elm[name] for name in columns] == ["Ulmus minor", "", "confirmed", "Ulmus glabra"]
    assert elm["notes"] == '\'=1+1, "shade"\nNorth'
    assert workspace.get(Measurement, elm["measurement"]).software == elm["software"]


def test_another_reader_reads_the_darwin_core_archive(workspace):
    path, result = exported(
        workspace, format="darwin-core", sample="-7", licence="CC-BY-4.0", title="Elms & <co>"
    )
    with DwCAReader(str(path)) as archive:
        rows, licence = (
            list(archive),
            archive.metadata.find("dataset/intellectualRights/para/ulink").get("url"),
        )
        assert archive.descriptor.core.type == qualname("Occurrence")
        assert archive.metadata.findtext("dataset/title") == "Elms & <co>"
        terms = ("fieldNumber", "scientificName", "identificationVerificationStatus", "occurrenceRemarks")
        assert [[row.data[qualname(term)] for term in terms] for row in rows] == [
            ["-7", name, status, '=1+1, "shade" North']
            for name, status in (("Acer campestre", "unverified"), ("", ""), ("Ulmus minor", "verified"))
        ]
        terms = ("measurementType", "measurementValue", "measurementUnit")
        assert [
            [[each.data[f"http://rs.tdwg.org/dwc/terms/{term}"] for term in terms] for each in row.extensions]
            for row in rows
        ] == [[["area_mm2", str(row["area_mm2"]), "mm2"]] for row in ROWS]
    assert licence == rows[0].data["http://purl.org/dc/terms/license"] and "/by/4.0/" in licence
    assert result["notes"] == [] and "no licence" in exported(workspace, format="darwin-core")[1]["notes"][0]


def test_the_time_and_place_of_a_photo_are_given_only_when_asked(workspace, tmp_path):
    terms = ("eventDate", "decimalLatitude", "decimalLongitude")
    assert set(occurrences(workspace, *terms)) == {("", "", "")}
    assert occurrences(workspace, *terms, sample="-7", photo_time_and_place=True)[0] == (
        "2024-05-01T21:00:00",
        "47.5",
        "19.1",
    )
    (tmp_path / "plots.csv").write_text(
        "Sample;Date;Latitude;Longitude\n-7;2024-04-30;46,25;-3,5\n-70;03/04/2024;46,25;\n"
    )
    import_table(workspace, tmp_path / "plots.csv", "plots.csv")
    assert occurrences(workspace, *terms) == [("", "", ""), *[("2024-04-30", "46.25", "-3.5")] * 3]
    assert "left out for -70." in exported(workspace, format="darwin-core")[1]["notes"][0]


def test_a_date_that_is_in_no_calendar_is_left_out(workspace, tmp_path):
    (tmp_path / "plots.csv").write_text("sample,date\n-7,2024-30-04\n-70,2024-04\n")
    import_table(workspace, tmp_path / "plots.csv", "plots.csv")
    assert occurrences(workspace, "eventDate") == [("2024-04",), *[("",)] * 3]


@pytest.mark.parametrize(
    ("uploads", "leaves"),
    [
        ([["a.jpg"], ["a.jpg"], ["a (2).jpg"]], [1, 1, 1]),
        ([["a (2).jpg"], ["a.jpg"], ["a.jpg"]], [1, 1, 1]),
        ([["a.pdf#1", "a.pdf#2"], ["a.pdf#1", "a.pdf#2", "a.pdf#3"]], [2, 3]),
        ([["a.pdf"], ["a.pdf#1", "a.pdf#2"]], [1, 2]),
        ([["a.tif"], ["a.tif#2"]], [2]),  # a watched file gains a page
    ],
)
def test_files_of_one_name_are_different_samples(tmp_path, uploads, leaves):
    workspace = Workspace(tmp_path / "workspace")
    for number, names in enumerate(uploads):
        for name in names:
            add_sheet(workspace, keep(workspace, bytes([number])), name=name)
    rows = read_rows(exported(workspace, format="samples")[0])
    assert sorted(int(row["leaves"]) for row in rows) == leaves


def test_samples_and_summaries_are_those_of_the_commands(service, ovals, tmp_path):
    (tmp_path / "scans").mkdir()
    pictures = [ovals(f"scans/{name}.png") for name in ("a1_1", "a1_2", "a2_1", "b1_1", "b2_1", "stray_1")]
    table = tmp_path / "masses.csv"
    table.write_text(
        "sample,treatment,dry_mass_g\nA1,sun,0.3\nA2,sun,0.16\nB1,shade,0.1\nB2,shade,0.11\nC1,shade,0.1\n"
    )
    for picture in pictures:
        service.upload(picture, sample_from="(.+)_", dpi=100)
    service.send("sample-tables", table)
    service.settle()
    measured = leaflab.measure(pictures, tmp_path / "out", sample_from="(.+)_", dpi=100, report=False, jobs=1)
    summary = leaflab.summarise(measured, table, by="treatment")

    for name in ("samples", "summary"):
        ours, commands = (
            service.export(format=name, by=["treatment"]),
            read_rows(tmp_path / "out" / f"{name}.csv"),
        )
        assert len(ours) == len(commands) and ours[0].keys() == commands[0].keys()
        for our_row, their_row in zip(ours, commands, strict=True):
            for column, value in their_row.items():
                assert our_row[column] == value or float(our_row[column]) == pytest.approx(
                    float(value), rel=1e-4, abs=1e-3
                )
    shown = service.get("samples/summary", by="treatment")
    assert set(shown["notes"]) <= set(summary.notes) and any("C1" in note for note in shown["notes"])
    assert (
        "sla_mm2_mg" in shown["plots"]
        and "Methods" in service.download(format="report", by=["treatment"]).text
    )
    assert (
        "all its leaves"
        in service.wait(service.post("exports", format="samples", status="confirmed"))["message"]
    )


def test_the_methods_describe_only_the_leaves_that_count(service, ovals, calibration_file, tmp_path):
    calibration = service.send("calibrations", calibration_file)["id"]
    other = service.measure(ovals("other.png"), sample="m-other", calibration=calibration, traits="all")
    service.edit(other, action="remove", leaf=1)
    service.measure(ovals("ours.png"), sample="m-ours", calibration="none", dpi=240)
    (tmp_path / "light.csv").write_text("sample,light\nm-ours,sun\n")
    table = service.send("sample-tables", tmp_path / "light.csv")["id"]

    ours, both = (
        service.get("samples/summary", search="m-", table=table, by=by) for by in ("light", "sample")
    )
    for words in (calibration_file.stem, "Fourier", "1 leaf removed by hand", "100 and 240 dpi"):
        assert words in both["methods"] and words not in ours["methods"]
    assert "at 240 dpi" in ours["methods"] and not any("outline" in note for note in ours["notes"])
