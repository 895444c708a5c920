"""Downloading the pretrained network, and caching it for use offline."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from imaging import InputError, LeaflabError, MissingExtraError, atomic_path, file_digest, open_network

_REPOSITORY = "facebook/dinov2-small"
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_WEIGHTS_FILE = "model.safetensors"
_WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors")
_GRAPH_FILE = "graph.onnx"
_POSITIONS_FILE = "positions.npy"


def install_network(weights: Path | None = None) -> None:
    """Build the network into the cache, from a folder of DINOv2-small's files or else from Hugging Face."""
    if not all(map(find_spec, _PACKAGES)):
        raise MissingExtraError("A library with pretrained features", "pretrained")
    source = _checked_weights(weights) if weights else None
    folder = _cache_folder()
    if (folder / _GRAPH_FILE).exists() and (folder / _POSITIONS_FILE).exists():
        return
    from safetensors.numpy import load_file

    from leafid.recognition.dinov2 import build_model

    tensors = load_file(source or download_weights())
    with atomic_path(folder / _POSITIONS_FILE) as temporary:
        np.save(temporary, tensors["embeddings.position_embeddings"][0, 1:])
    with atomic_path(folder / _GRAPH_FILE) as temporary:
        temporary.write_bytes(build_model(tensors))


@cache
def load_network() -> tuple[Any, NDArray[np.float32]]:
    """The onnxruntime session, and the embeddings of the positions that it was trained with."""
    install_network()
    folder = _cache_folder()
    try:
        return open_network(folder / _GRAPH_FILE), np.load(folder / _POSITIONS_FILE)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise LeaflabError(f"The cached network is damaged. Delete {folder} and try again.") from error


def _cache_folder() -> Path:
    return platformdirs.user_cache_path("leaflab") / "dinov2-small-1"


def _checked_weights(place: Path) -> Path:
    path = place / _WEIGHTS_FILE if place.is_dir() else place
    if not path.is_file():
        raise InputError(f"There is no {path}. Give a folder that holds {_WEIGHTS_FILE} of {_REPOSITORY}.")
    # Other weights would give features that no other copy of a library could match.
    if file_digest(path) != _WEIGHTS_SHA256:
        raise InputError(f"{path} does not hold the weights of {_REPOSITORY}. Download it again.")
    return path


def download_weights() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(_REPOSITORY, _WEIGHTS_FILE, revision=_REVISION))
    except Exception as error:  # the hub's client passes on the errors of whichever transport it uses
        raise LeaflabError(
            f"The weights of {_REPOSITORY} could not be downloaded ({type(error).__name__}). "
            f"Connect to the internet, or give a folder with {_WEIGHTS_FILE} from Hugging Face.",
            options=["weights"],
        ) from error
