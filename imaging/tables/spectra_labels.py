"""Finding the quantity and unit of spectra in a table's titles and column names."""

import re

from imaging.tables.numbers import parse_number
from imaging.tables.reflectance import Unit, refuse_other_quantity
from imaging.tables.table import Table


def check_labels(table: Table, label: str) -> None:
    """Raise if the label or the table's titles name something that is not reflectance."""
    # Settings such as "Lamp intensity: 80" do not say what was measured.
    titles = [line for line in table.preamble.splitlines() if not re.search(r"[:=]\s*\d", line)]
    if not re.search(r"reflect|transmi", label + table.preamble, re.IGNORECASE):
        label = " ".join([label, *titles])
    refuse_other_quantity(table.path, label)


def stated_unit(table: Table, column: int) -> Unit | None:
    norm, name = parse_number(table.keywords.get("SPECTRAL_NORM", "")), table.header[column].lower()
    if table.rows[0][column].endswith("%") or norm == 1 or name.endswith("[1.0]"):
        return "fraction"  # `Table.numbers` has already divided a cell such as 5%
    # In "50% shade" the sign belongs to a sample's name. In "550 %" it is the unit of a band.
    without_amounts = re.sub(r"(?<![\d.])(100|\d\d?)([.,]\d+)? ?(%|percent)", "", name)
    return "percent" if norm == 100 or re.search("%|percent", without_amounts) else None
