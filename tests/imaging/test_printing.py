"""Printable pages: true sizes, any European alphabet, and the same bytes every time."""

import shutil
import subprocess

import numpy as np
import pypdfium2
import pytest

from imaging.printing import Rectangles, Text, write_pdf

NAME = "Łąka-Δ1 Лист"
PAGE = [
    Rectangles([(10, 20, 30, 5), (40, 20, 10, 5)]),
    Text("centre", 50, 40, 12, centred=True),
    Text(NAME, 5, 55, 9, monospace=True),
]


def test_shapes_and_text_lie_where_they_were_put(tmp_path):
    write_pdf(tmp_path / "a.pdf", (100, 60), [PAGE, []])
    document = pypdfium2.PdfDocument(tmp_path / "a.pdf")
    is_black = document[0].render(scale=254 / 72).to_numpy()[..., 0] < 128  # 10 pixels a mm

    assert len(document) == 2
    rows, columns = np.nonzero(is_black[:300])
    assert np.allclose([columns.min(), columns.max(), rows.min(), rows.max()], [100, 499, 200, 249], atol=1)
    rows, columns = np.nonzero(is_black[300:450])
    assert np.allclose([(columns.min() + columns.max()) / 2, 300 + rows.max()], [500, 400], atol=4)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler-utils")
def test_the_file_repeats_and_another_program_reads_its_text(tmp_path):
    for name in "ab":
        write_pdf(tmp_path / f"{name}.pdf", (100, 60), [PAGE])
    content = (tmp_path / "a.pdf").read_bytes()
    assert content == (tmp_path / "b.pdf").read_bytes() and b"CreationDate" not in content
    read = subprocess.run(["pdftotext", tmp_path / "a.pdf", "-"], capture_output=True, check=True)
    assert NAME in read.stdout.decode() and not read.stderr
