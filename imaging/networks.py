"""Running the small networks that ship with leaflab. Each is an ONNX file that `training/` makes."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def run_network(path: Path, *inputs: NDArray) -> list[NDArray[np.float32]]:
    """The outputs of the network in an ONNX file, given its inputs in order."""
    session = _session(path)
    arrays = (np.ascontiguousarray(values, np.float32) for values in inputs)
    return session.run(
        None, {slot.name: array for slot, array in zip(session.get_inputs(), arrays, strict=True)}
    )


def open_network(path: Path) -> "InferenceSession":
    """An onnxruntime session that runs on one core."""
    # Unless this is set before it loads, onnxruntime sends reports of its use to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Batches already use every core, and one thread gives the same sums on every run.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


_session = cache(open_network)
