"""What the recipes share: where the data lies, and how a model and its card are written."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("LEAFLAB_DATA", ROOT.parent / "shared" / "data"))

_SCORES_HEADING = "## Scores"


def export_network(
    network: "torch.nn.Module", example: "torch.Tensor", path: Path, free_axes: Mapping[int, str]
) -> None:
    """Write a network of one input and one output as ONNX. The input may have any size along `free_axes`."""
    import torch

    torch.onnx.export(
        network.eval(), (example,), path, input_names=["input"], output_names=["output"],
        dynamic_axes={"input": dict(free_axes)}, opset_version=17, dynamo=False,
    )  # fmt: skip


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def write_scores(model: str, scores: str) -> None:
    """Replace the last section of a model's card, which holds its scores."""
    card = Path(__file__).parent / model / "README.md"
    description = card.read_text(encoding="utf-8").partition(_SCORES_HEADING)[0].rstrip()
    card.write_text(f"{description}\n\n{_SCORES_HEADING}\n\n{scores}\n", encoding="utf-8")
