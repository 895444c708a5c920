"""Write docs/python-reference.md: each public name of leaflab, with the first line of its docstring."""

import inspect
from pathlib import Path

import leaflab

PAGE = Path(__file__).parents[1] / "docs" / "python-reference.md"
HEADING = """\
# Python reference

[Python](python.md) is the introduction. For the parameters, attributes and an example of any name below, use
`help()`, as in `help(leaflab.measure)`. The examples need the files from `leaflab demo -o demo` and
`leaflab example chart -o demo`.

`leaflab.WAVELENGTHS` holds the wavelengths of every spectrum: 400 to 700 nm, in steps of 10.
"""


def public_objects() -> dict[str, object]:
    return {name: each for name in sorted(leaflab.__all__) if callable(each := getattr(leaflab, name))}


def entry(name: str, documented: object) -> str:
    summary = (inspect.getdoc(documented) or "").partition("\n")[0]
    return f"- `{name}`: {summary}\n"


def reference() -> str:
    public = public_objects().items()
    functions = "".join(entry(name, each) for name, each in public if not inspect.isclass(each))
    classes = "".join(entry(name, each) for name, each in public if inspect.isclass(each))
    return f"{HEADING}\n## Functions\n\n{functions}\n## Classes\n\n{classes}"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
