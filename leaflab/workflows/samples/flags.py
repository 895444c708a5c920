"""The flags that a sample can have besides those of its leaves."""

SAMPLE_FLAGS = {
    "no_sample_id": (
        "No sample ID was found for the image, so it is listed under its own name and is in no other "
        "sample's total. Type the ID in the sample column of leaves.csv, then summarise."
    ),
    "several_barcodes": "The image has several barcodes, so it has no sample ID. Put one on each sheet.",
    "may_be_incomplete": (
        "An image with no sample ID may belong to this sample, so it has no total area and no SLA. "
        "Give that image its ID. If it belongs to no sample, exclude the flag no_sample_id when you "
        "summarise."
    ),
    "image_failed": "One of the sample's images could not be measured, so it has no total area and no SLA.",
    "leaves_excluded": "Some of the sample's leaves were excluded, so it has no total area and no SLA.",
    "ids_merged": (
        "The sample's images spell its ID in different ways, or have the same file name. "
        "Check that they show one sample."
    ),
    "not_in_table": "The sample table has no row with this ID.",
    "repeated_in_table": "The sample table has several rows with this ID, so its masses were not used.",
    "no_mass": "The sample table gives no dry mass above zero for this sample.",
    "dry_over_fresh": "The dry mass is not less than the fresh mass, so there is no SLA or LDMC. Check both.",
    "unlikely_sla": "The SLA is outside the range of real leaves. Check the unit of mass and the scale.",
}
