from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from imaging import InputError
from leaflab.workflows.samples import ImageRecord, LeafTable, as_sample_table, total_samples
from leaflab.workflows.summary import Provenance, summarise_samples

HOSTILE = "<script>alert(1)</script> & \x01"


@pytest.fixture(scope="module")
def study():
    """Twelve samples, of one to twelve leaves. The second treatment's leaves are larger and wider."""
    random, rows = np.random.default_rng(0), []
    for sample in range(12):
        area, width = random.normal(1000 + 500 * (sample % 2), 100), 0.2 + 0.1 * (sample % 2)
        for _ in range(sample + 1):
            fourier = random.normal(0, 0.002, 80)
            fourier[[0, 60]] += 0.5, width
            rows.append({
                "image": f"{sample}.png", "sample": f"S{sample}", "area_mm2": random.normal(area, 20),
                "L": 40.0, "a": -15.0, "b": 20.0, "scale_source": "dpi", "fourier": fourier,
                "spectrum": np.full(31, 0.1 + 0.01 * sample), "flags": "touching" if len(rows) == 5 else "",
            })  # fmt: skip
    table = {"sample": [f"S{n}" for n in range(12)], "Treatment": ["control", HOSTILE] * 6}
    return rows, as_sample_table(table)


def summary_of(study, by=("treatment",), exclude=(), **options):
    rows, table = study
    return summarise_samples(total_samples(LeafTable.from_rows(rows), table, exclude=exclude), by, **options)


def sample_means(rows, column, samples=range(12)):
    return np.array(
        [np.mean([row[column] for row in rows if row["sample"] == f"S{n}"], axis=0) for n in samples]
    )


def control(summary, trait):
    return next(mean for mean in summary.means if (mean.group, mean.trait) == (("control",), trait))


def test_the_sample_is_the_replicate(study):
    summary = summary_of(study)
    areas = sample_means(study[0], "area_mm2", range(0, 12, 2))
    mean = control(summary, "mean_area_mm2")
    assert (mean.n, mean.mean, mean.sd) == pytest.approx((6, areas.mean(), areas.std(ddof=1)))
    assert (mean.ci95_low, mean.ci95_high) == pytest.approx(stats.ttest_1samp(areas, 0).confidence_interval())
    spectrum = next(line for line in summary.plots["spectra"].series if line.label == "control")
    assert spectrum.y == pytest.approx(0.15)
    assert control(summary_of(study, replicate="leaf"), "mean_area_mm2").n == 36


def test_an_interval_stays_within_the_values_that_the_trait_can_take():
    traits = {"lesion_percent": [0, 1, 9], "herbivory_percent": [100, 99, 91], "a": [0, 1, 9]}
    traits["growth_mm"] = [-1, 1, 9]
    rows = [
        {"image": f"{n}.png", "sample": f"S{n}"} | {name: values[n] for name, values in traits.items()}
        for n in range(3)
    ]
    summary = summarise_samples(total_samples(LeafTable.from_rows(rows)))
    found = {mean.trait.removeprefix("mean_"): mean[-2:] for mean in summary.means}
    plain = {name: stats.ttest_1samp(values, 0).confidence_interval() for name, values in traits.items()}
    assert found.pop("lesion_percent") == pytest.approx((0, plain["lesion_percent"].high))
    assert found.pop("herbivory_percent") == pytest.approx((plain["herbivory_percent"].low, 100))
    assert found == {name: pytest.approx(plain[name]) for name in ("a", "growth_mm")}


@pytest.mark.parametrize("column", ["species", "folder", "device"])
def test_the_users_column_is_used_before_a_recorded_one_of_the_same_name(column):
    leaves = LeafTable.from_rows([{"image": "a.png", "sample": "A", "area_mm2": 1.0, column: "recorded"}])
    table = as_sample_table({"sample": ["A"], column.title(): ["typed"]})
    assert summarise_samples(total_samples(leaves, table), [column]).replicates.groups == [("typed",)]
    assert summarise_samples(total_samples(leaves), [column]).replicates.groups == [("recorded",)]


def test_a_sample_with_a_failed_image_gives_no_leaf_count():
    rows = [{"image": f"{sample}.png", "sample": sample, "area_mm2": 1.0} for sample in "AAAB"]
    leaves = LeafTable.from_rows(rows, [ImageRecord("B2.png", "B", error="damaged")])
    (count,) = (mean for mean in summarise_samples(total_samples(leaves)).means if mean.trait == "leaves")
    assert (count.n, count.mean) == (1, 3)


def test_the_shape_components_are_those_of_the_samples_mean_outlines(study):
    summary = summary_of(study)
    expected = PCA(3).fit_transform(sample_means([row for row in study[0] if not row["flags"]], "fourier"))
    assert "excluded 1 outline" in summary.methods
    for at in range(3):
        assert np.abs(summary.replicates.traits[f"shape_pc{at + 1}"]) == pytest.approx(
            np.abs(expected[:, at]), abs=1e-6
        )
    widths = [
        np.ptp(line.x) / np.ptp(line.y)
        for line in summary.plots["shape_outlines"].series
        if line.kind == "line"
    ]
    assert widths == pytest.approx([0.6, 0.4], abs=0.02)


def test_the_methods_state_the_version_scale_calibration_and_exclusions(study):
    provenance = Provenance(versions=["0.1"], calibrations=["mine.cal"], resolutions=[300])
    summary = summary_of(study, exclude=["touching"], provenance=provenance)
    for words in (
        "77 leaves from 12 samples",
        "leaflab 0.1",
        "300 dpi",
        "mine.cal",
        "1 leaf flagged touching",
    ):
        assert words in summary.methods
    assert "kept: touching (1)" in summary_of(study).methods


def test_the_users_text_stays_text_in_plots_and_the_report(study):
    summary = summary_of(study)
    assert "<script>" not in summary.html()
    for plot in summary.plots.values():
        assert not ElementTree.fromstring(plot.svg()).findall(".//{*}script")
        assert "nan" not in plot.svg().replace("Helvetica", "")
    assert "alert(1)" in "".join(ElementTree.fromstring(summary.plots["mean_area_mm2"].svg()).itertext())


def test_one_sample_has_no_interval_and_an_unknown_column_is_refused(study):
    summary = summary_of(study, ["sample"])
    assert {(mean.n, mean.ci95_low) for mean in summary.means} == {(1, None)}
    assert [group for (group,) in summary.replicates.groups[:3]] == ["S0", "S1", "S2"]
    with pytest.raises(InputError, match="There are: sample, Treatment"):
        summary_of(study, ["cultivar"])
