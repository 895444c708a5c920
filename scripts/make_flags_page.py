"""Write docs/flags.md from the table of flags that the command and the report use."""

from pathlib import Path

from leaflab.workflows.measure.flags import FLAGS

PAGE = Path(__file__).parents[1] / "docs" / "flags.md"
HEADING = """\
# Flags

The `flags` of a row say why some of its [columns](traits.md) may be wrong or empty. Before you publish
a column, check the rows in which it may be wrong. The table names these groups of columns:

- **size**: areas
- **shape**: lengths, width, perimeter, angles, lobes, teeth, ratios and `fourier.csv`
- **damage**: holes, bites, herbivory and lesions
- **colour**: CIELAB, spectra, pigment indices and chlorophyll
- **millimetres**: every column in mm or mm²

| Flag | Meaning | May be wrong |
|---|---|---|
"""


def page() -> str:
    rows = (f"| `{name}` | {flag.meaning} | {', '.join(flag.doubts)} |\n" for name, flag in FLAGS.items())
    return HEADING + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
