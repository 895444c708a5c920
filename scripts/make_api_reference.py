"""Write docs/python-reference.md from the docstrings of leaflab's public names."""

import inspect
import re
import textwrap
from pathlib import Path

import leaflab

PAGE = Path(__file__).parents[1] / "docs" / "python-reference.md"
HEADING = """\
# Python reference

`scripts/make_api_reference.py` writes this page from the docstrings. [Python](python.md) is the introduction.
The examples run after `import leaflab`, beside the output of `leaflab demo -o demo` and
`leaflab example chart -o demo`.

`leaflab.WAVELENGTHS` is the grid of every spectrum: 400 to 700 nm, in steps of 10.
"""
SECTION = re.compile(r"^(Args|Attributes|Returns|Example):\n", re.MULTILINE)


def public_objects() -> dict[str, object]:
    """The functions, and then the classes."""
    names = sorted(
        (name for name in leaflab.__all__ if not name.isupper()), key=lambda name: (name[0].isupper(), name)
    )
    return {name: each for name in names if callable(each := getattr(leaflab, name))}


def sections(documented: object) -> dict[str, str]:
    """By their headings. The text before the first has none."""
    first, *rest = SECTION.split(inspect.getdoc(documented) or "")
    return {"": first.strip()} | {
        title: textwrap.dedent(text).strip() for title, text in zip(rest[::2], rest[1::2], strict=True)
    }


def call(name: str, function: object) -> str:
    signature = inspect.signature(function)  # type: ignore[arg-type]
    bare = [
        each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"
    ]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return name + re.sub(r"<(?:built-in )?function (\w+).*?>", r"\1", text)


def entry(name: str, documented: object) -> str:
    parts = sections(documented)
    blocks = [f"## {name}"]
    if not inspect.isclass(documented):
        blocks.append(f"`{call(name, documented)}`")
    blocks.append(parts[""])
    for title, column in (("Args", "Parameter"), ("Attributes", "Attribute")):
        if title in parts:
            rows = re.findall(r"^(\S[^:]*): (.*(?:\n .*)*)", parts[title], re.MULTILINE)
            lines = [f"| `{key}` | {' '.join(text.split())} |" for key, text in rows]
            blocks.append("\n".join([f"| {column} | Meaning |", "|---|---|", *lines]))
    if "Returns" in parts:
        blocks.append(f"**Returns:** {parts['Returns']}")
    if "Example" in parts:
        blocks.append(f"```pycon\n{parts['Example']}\n```")
    return "\n\n".join(blocks) + "\n"


def reference() -> str:
    return "\n".join([HEADING, *(entry(*each) for each in public_objects().items())])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
