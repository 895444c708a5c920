"""The flags that a sample can have besides those of its leaves."""

SAMPLE_FLAGS = {
    "no_sample_id": "No sample ID was found for the image, so it is listed under its own name.",
    "several_barcodes": "The image shows different barcodes, so it has no sample ID. Use one a sheet.",
    "image_failed": "One of the sample's images could not be measured, so it has no total area and no SLA.",
    "leaves_excluded": "Some of its leaves were excluded, so it has no total area and no SLA.",
    "ids_merged": "Its images spell the ID differently, or share a name. Check that they are one sample.",
    "not_in_table": "The sample table has no row with this ID.",
    "repeated_in_table": "The sample table has several rows with this ID, so its masses were not used.",
    "no_mass": "The sample table gives no dry mass above zero for it.",
    "dry_over_fresh": "The dry mass is not less than the fresh mass, so there is no SLA or LDMC. Check both.",
    "unlikely_sla": "The SLA is outside the range of real leaves. Check the unit of mass and the scale.",
}
