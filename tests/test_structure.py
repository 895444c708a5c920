"""Rules of the source that import-linter's layers do not hold."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
LOWER_PACKAGES = ("imaging", "acquisition", "calibration", "segmentation", "leafid", "simulators")


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph(*LOWER_PACKAGES, "leaflab", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_neither_the_tests_nor_the_training_import_the_benchmarks():
    sources = [path for folder in ("tests", "training") for path in (ROOT / folder).rglob("*.py")]
    pattern = re.compile(r"^\s*(from|import) benchmarks", re.MULTILINE)
    assert [path for path in sources if pattern.search(path.read_text(encoding="utf-8"))] == []


def test_no_text_in_a_lower_package_names_a_command_line_option():
    """Docstrings may. Messages are also shown in Python and at the station, which have no such options."""
    found = []
    for path in (path for package in LOWER_PACKAGES for path in (ROOT / package).rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        found += [(path, text) for text in texts if isinstance(text, str) and re.search(r" --[a-z]", text)]
    assert found == []
