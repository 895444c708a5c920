import numpy as np
import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging import InputError
from leaflab.workflows.samples import (
    ImageRecord,
    LeafTable,
    SampleRule,
    as_sample_table,
    read_sample_table,
    total_samples,
)


def leaf(image, sample, area=1000.0, flags="", **traits):
    blade = area and 0.9 * area
    return {
        "image": image,
        "sample": sample,
        "area_mm2": area,
        "blade_area_mm2": blade,
        "flags": flags,
    } | traits


def totals(rows, table=None, images=(), **options):
    samples = total_samples(LeafTable.from_rows(rows, images), table and as_sample_table(table), **options)
    return {row["sample"]: row for row in samples.rows()}, "\n".join(samples.notes)


def test_pieces_add_up_and_masses_give_the_handbooks_units():
    rows = [
        leaf("a1", "A", 1000, L=40, base_x=3),
        leaf("a1", "A", 500, "touching", L=50),
        leaf("a2", "A", 500),
    ]
    table = {"sample": [" a "], "plot": ["007"], "Dry mass (mg)": [100], "fresh_mass_g": [0.4]}
    found, _ = totals(rows, table, [ImageRecord("blank", "B")])
    assert list(found["A"])[:6] == ["sample", "images", "leaves", "area_mm2", "mean_area_mm2", "flags"]
    assert found["A"] == pytest.approx({
        "sample": "A", "images": 2, "leaves": 3, "area_mm2": 2000, "mean_area_mm2": 2000 / 3,
        "flags": "touching", "mean_blade_area_mm2": 600, "mean_L": 45, "blade_area_mm2": 1800, "plot": "007",
        "dry_mass_g": 0.1, "fresh_mass_g": 0.4, "sla_mm2_mg": 20, "lma_g_m2": 50, "ldmc_mg_g": 250,
        "sla_petiole": "included",
    })  # fmt: skip
    assert [found["B"][name] for name in ("leaves", "area_mm2", "flags")] == [
        0,
        None,
        "no_leaves;not_in_table",
    ]
    assert totals(rows, table, petiole="exclude")[0]["A"]["sla_mm2_mg"] == pytest.approx(18)


def test_an_incomplete_area_is_never_divided_by_a_whole_mass():
    names = ["failed", "unscaled", "cut", "stone"]
    rows = [leaf(name, name) for name in names]
    rows += [leaf("u", "unscaled", None, "no_scale"), leaf("c", "cut", 5, "cut_by_frame")]
    rows += [leaf("s", "stone", 5, "maybe_not_a_leaf")]
    images = [ImageRecord("broken.png", "failed", error="damaged")]
    table = {"sample": names, "dry_mass_g": [0.1] * 4}
    found, notes = totals(rows, table, images, exclude=["cut_by_frame", "maybe_not_a_leaf"])
    assert [found[name]["sla_mm2_mg"] for name in names] == [None, None, None, 10]
    assert {found[name]["mean_area_mm2"] for name in names} == {1000}
    assert all(f"(1): {name}" in notes for name in names[:3])


@pytest.mark.parametrize(
    ("ids", "incomplete"),
    [
        ({"P1_1.png": "P1", "P01-2.png": "", "P10_1.png": "P10", "stray.png": ""}, ["P1"]),
        (
            {"s8.png": "A", "s9.png": "B", "s10.png": "", "s11.png": "", "s12.png": "C", "s13.png": "D"},
            ["B", "C"],
        ),
    ],
    ids=["IDs from names", "IDs from barcodes"],
)
def test_a_sample_that_may_own_an_image_with_no_id_has_no_total(ids, incomplete):
    rows = [leaf(image, sample) for image, sample in ids.items()]
    names = [sample for sample in ids.values() if sample]
    table = {"sample": names, "dry_mass_g": [0.1] * len(names)}
    found, _ = totals(rows, table, [ImageRecord("s13b.png")])  # a blank page changes no total
    assert {name: (found[name]["sla_mm2_mg"], found[name]["flags"]) for name in names} == {
        name: (None, "may_be_incomplete") if name in incomplete else (10, "") for name in names
    }
    found, _ = totals(rows, table, exclude=["no_sample_id"])
    assert {found[name]["sla_mm2_mg"] for name in names} == {10}


def test_an_image_with_no_leaf_is_pointed_out_in_a_sample_that_has_a_total():
    _, notes = totals([leaf("A_1.png", "A")], images=[ImageRecord("A_2.png", "A")])
    assert "no leaf was found" in notes and "(1): A" in notes


def test_every_id_on_one_side_or_repeated_is_named():
    rows = [leaf(name, name) for name in ("P01", "twice", "unlisted", "light", "wet", "scan")]
    extra = [f"lost{number}" for number in range(30)]
    table = {
        "sample": ["p 1", "twice", "TWICE ", "light", "wet", "scan.JPG", *extra],
        "dry_mass_g": [0.1, 0.1, 0.1, 100, 0.5, "n/a", *[1] * 30],
        "fresh_mass_g": [0.3, 0.3, 0.3, 300, 0.2, 0.3, *[2] * 30],
        "treatment": ["dry"] * 36,
    }
    found, notes = totals(rows, table)
    assert {name: row["flags"] for name, row in found.items()} == {
        "P01": "", "twice": "repeated_in_table", "unlisted": "not_in_table", "light": "unlikely_sla",
        "wet": "dry_over_fresh", "scan": "no_mass",
    }  # fmt: skip
    assert [name for name, row in found.items() if row["sla_mm2_mg"]] == ["light", "P01"]
    assert found["twice"]["treatment"] == "dry"
    assert all(name in notes for name in ["twice", "unlisted", *extra])


def test_letter_case_counts_only_where_both_sides_use_it():
    rows = [leaf("1", "AA"), leaf("2", "Aa")]
    assert len(totals(rows, {"sample": ["AA", "Aa"]})[0]) == 2
    found, notes = totals(rows, {"sample": ["aa"]})
    assert (found["AA"]["area_mm2"], found["AA"]["flags"]) == (2000, "ids_merged")
    assert "AA = Aa" in notes


@pytest.mark.parametrize(
    "text",
    [
        "sample,dry_mass_g,dose,treatment\nA,0.125,1.5,wet\nB,,2,dry\n",
        "\ufeffHarvest, by sample\r\n\r\nSample ID;Dry weight [g];dose;treatment\r\n"
        " A ;0,125;1,5;wet\r\nB;NA;2;dry\r\n;;;\r\n",
        "sep=;\ndose;treatment;SAMPLE;DW (mg)\n1,5;wet;A;125\n2;dry;B;lost\n;;Total;125\n",
        '\tsample\tdry mass g\tdose\ttreatment\n\t"A"\t0.125 g\t1.5\twet\n\tB\t\t2\tdry',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    table = read_sample_table(tmp_path / "table.csv")
    assert table.ids == ["A", "B"]
    assert table.columns == {"dry_mass_g": [0.125, None], "dose": ["1.5", "2"], "treatment": ["wet", "dry"]}


def test_a_workbook_or_a_frame_needs_no_numbers(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the trial"])
    for row in [["sample", "treatment"], [7, "wet"], [8, None]]:
        (workbook["data"] if "data" in workbook else workbook.create_sheet("data")).append(row)
    workbook.save(tmp_path / "table.xlsx")
    frame = pandas.DataFrame({"sample": [7, 8], "treatment": ["wet", None]}).set_index("sample")
    for table in (tmp_path / "table.xlsx", frame):
        assert (as_sample_table(table).ids, as_sample_table(table).columns) == (
            ["7", "8"],
            {"treatment": ["wet", None]},
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("plant,dry_mass_g\nA,1", "no column called sample"),
        ("sample,dry mass\nA,1", "has no unit"),
        ("sample,dry_mass_g\nA,0,125", "line 2: it has 3 cells"),
        ('sample,dry_mass_mg\nA,"1,250"', "decimals or thousands"),
        ("sample,dry_mass_g,dry_mass_mg\nA,1,1000", "two columns give dry_mass_g"),
        ('sample,note\nA,"torn\nB,whole\n', "line 2: a quote"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_sample_table(tmp_path / "table.csv")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (None, ["wet/P1_a", "dry/P1_a", "P2_b", "P2_b"]),
        ("name", ["P1_a", "P1_a", "P2_b", "P2_b"]),
        ("folder", ["wet", "dry", "scans", "scans"]),
        ("^(.+)_[a]$", ["P1", "P1", "", ""]),
        (r"(\w+/P\d)", ["wet/P1", "dry/P1", "scans/P2", "scans/P2"]),
        (r"(.+#\d+)", ["", "", "P2_b.pdf#1", "P2_b.pdf#2"]),
    ],
)
def test_ids_come_from_names_folders_and_patterns(rule, expected):
    names = ["wet/P1_a.png", "dry/P1_a.png", "P2_b.pdf#1", "P2_b.pdf#2"]
    assert SampleRule(rule).ids(names, ["wet", "dry", "scans", "scans"]) == expected


@pytest.mark.parametrize(
    ("rule", "cause"), [("barcodes", "no group"), ("(a", "not a regular"), ("(z)", "finds no")]
)
def test_a_rule_that_cannot_work_is_refused(rule, cause):
    with pytest.raises(InputError, match=cause):
        SampleRule(rule).ids(["a.png"], ["scans"])


@given(st.lists(st.tuples(st.sampled_from(["A1", "a 01", "A10", "B", ""]), st.floats(1, 1e4)), min_size=1))
def test_no_leaf_is_lost_or_counted_twice(leaves):
    found, _ = totals([leaf(f"{at}.png", *each) for at, each in enumerate(leaves)], exclude=["no_sample_id"])
    assert sum(row["leaves"] for row in found.values()) == len(leaves)
    assert sum(row["area_mm2"] for row in found.values()) == pytest.approx(
        np.sum([area for _, area in leaves])
    )
