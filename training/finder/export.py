"""Writing the finder as an ONNX file that gives probabilities, with its weights in 16 bits."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from training.finder.network import MARKS, Finder


class _Probabilities(nn.Module):
    def __init__(self, finder: Finder) -> None:
        super().__init__()
        self.finder = finder

    def forward(self, lab: Tensor) -> tuple[Tensor, Tensor]:
        fine, coarse = self.finder(lab)
        odds = coarse[:, MARKS:].clamp(-40, 40).exp()  # onnxruntime's own softmax is slow across channels.
        return fine.sigmoid(), torch.cat([coarse[:, :MARKS].sigmoid(), odds / odds.sum(1, keepdim=True)], 1)


def export(finder: Finder, path: Path) -> None:
    torch.onnx.export(
        _Probabilities(finder).eval(), (torch.zeros(1, 4, 64, 64),), path,
        input_names=["lab"], output_names=["fine", "coarse"],
        dynamic_axes={"lab": {2: "rows", 3: "columns"}}, opset_version=17, dynamo=False,
    )  # fmt: skip
    model = onnx.load(path)
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT:
            name, halves = weights.name, numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(numpy_helper.from_array(halves, f"{name}.half"))
            model.graph.node.insert(
                0, helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.save(model, path)
