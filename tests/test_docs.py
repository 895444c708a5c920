"""The docs' `sh` and `python` blocks run as written, a page at a time, beside the demo's output."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from leaflab.cli import load_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples_of(release):
    manual = (ROOT / f"tests/fixtures/manual-{release}.txt").read_text()
    _, *pages = re.split(r"^=== (.*)", manual, flags=re.MULTILINE)
    for name, text in zip(pages[::2], pages[1::2], strict=True):
        yield pytest.param(text, id=f"{release} {name}", marks=pytest.mark.soak)


EXAMPLES = [
    *(pytest.param(page.read_text(), id=page.name) for page in PAGES if EXAMPLE.search(page.read_text())),
    *examples_of("0.2.0"),
    *examples_of("0.3.0"),
]


@pytest.mark.parametrize("text", EXAMPLES)
def test_the_examples_run(text, demo, tmp_path):
    shutil.copytree(demo.folder, tmp_path / "demo")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    python_so_far = ""
    for language, code in EXAMPLE.findall(text):
        python_so_far += code if language == "python" else ""
        command = (
            ["bash", "-euo", "pipefail", "-c", code]
            if language == "sh"
            else [sys.executable, "-c", python_so_far]
        )
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, f"{code}\n{result.stderr}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("training/*/README.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    def leads_somewhere(file, anchor):
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not leads_somewhere(*link)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / target for target in re.findall(r"\]\((docs/[^)#]+)", PAGES[0].read_text())}
    assert {page.name for page in set((ROOT / "docs").glob("*.md")) - linked} == set()


@pytest.mark.parametrize("group", [(), ("calibrate",), ("library",), ("capture",), ("workspace",)])
def test_no_summary_is_cut_short(cli, group):
    summaries = cli(*group, "--help").stdout.partition("Commands:")[2].splitlines()
    assert summaries and not [line for line in summaries if line.endswith("...")]


def test_every_command_has_an_example():
    def without_example(command):
        if "Example" not in (command.help or "") + (command.epilog or ""):
            yield command.name
        for subcommand in getattr(command, "commands", {}).values():
            yield from without_example(subcommand)

    assert list(without_example(typer.main.get_command(load_app()))) == []


def test_the_sections_of_a_help_text_name_real_options():
    measure = typer.main.get_command(load_app()).commands["measure"]
    assert {name for names in measure.sections.values() for name in names} < {p.name for p in measure.params}


def test_the_shell_completes_commands():
    environment = os.environ | {
        "_LEAFLAB_COMPLETE": "complete_bash",
        "COMP_WORDS": "leaflab cali",
        "COMP_CWORD": "1",
    }
    assert subprocess.check_output([sys.executable, "-m", "leaflab"], env=environment, text=True).split() == [
        "calibrate"
    ]
