"""These use the real weights, which the first run downloads."""

import numpy as np
import pytest

from imaging import Image, InputError, LeaflabError
from leafid.recognition import Features, Library, edit_library, install_network, make_entry, whole_picture
from leafid.recognition.network import load_network
from leaflab.workflows.species.identify import identify_image
from leaflab.workflows.species.library import change_features


@pytest.fixture(scope="module")
def weights():
    tensors = pytest.importorskip("safetensors.numpy")
    from leafid.recognition.network import download_weights

    try:
        return tensors.load_file(download_weights())
    except LeaflabError as error:
        pytest.skip(str(error))


def reference_tokens(weights, patches, positions):
    """The published architecture in plain numpy."""
    from scipy.special import erf, softmax

    def linear(values, name):
        matrix = weights[f"{name}.weight"]
        return values @ matrix.reshape(len(matrix), -1).T + weights[f"{name}.bias"]

    def norm(values, name):
        scaled = (values - values.mean(1, keepdims=True)) / np.sqrt(values.var(1, keepdims=True) + 1e-6)
        return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    first = weights["embeddings.cls_token"][0] + weights["embeddings.position_embeddings"][0, 0]
    tokens = np.vstack([first, linear(patches, "embeddings.patch_embeddings.projection") + positions])
    for layer in (f"encoder.layer.{number}" for number in range(12)):
        normed = norm(tokens, f"{layer}.norm1")
        parts = (
            np.hsplit(linear(normed, f"{layer}.attention.attention.{n}"), 6)
            for n in ("query", "key", "value")
        )
        heads = np.hstack(
            [softmax(query @ key.T / 8, axis=1) @ value for query, key, value in zip(*parts, strict=True)]
        )
        tokens += linear(heads, f"{layer}.attention.output.dense") * weights[f"{layer}.layer_scale1.lambda1"]
        hidden = linear(norm(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        hidden *= (1 + erf(hidden / 2**0.5)) / 2
        tokens += linear(hidden, f"{layer}.mlp.fc2") * weights[f"{layer}.layer_scale2.lambda1"]
    return norm(tokens, "layernorm")


def test_the_graph_computes_the_published_network(weights):
    session, positions = load_network()
    patches = np.random.default_rng(0).standard_normal((9, 588), np.float32)
    _, final = session.run(None, {"patches": patches, "positions": positions[:9]})
    assert final == pytest.approx(reference_tokens(weights, patches, positions[:9]), abs=2e-3)


def test_a_pretrained_library_names_leaves_and_whole_pictures(weights, tmp_path, specimen, scan):
    path, names = tmp_path / "pretrained.lib", ("lanceolate", "lobed", "serrate")
    with edit_library(path, create=Features.PRETRAINED) as editor:
        for species in names:
            editor.add(species, make_entry(specimen(species, 0), Features.PRETRAINED))
    library = Library.open(path)
    assert library.features == "pretrained"
    for species in names:
        assert library.identify_specimen(specimen(species, 100)).candidates[0].species == species
    image, _, to_lab = scan("lobed", 100)
    assert library.identify_specimen(whole_picture(image, to_lab)).candidates[0].species == "lobed"


@pytest.mark.parametrize("is_outlined", [True, False])
def test_any_photo_gets_an_answer_after_recomputing(weights, tmp_path, scan, specimen, is_outlined):
    path = tmp_path / "flora.lib"
    with edit_library(path, create=Features.CLASSICAL) as editor:
        for species in ("lanceolate", "lobed"):
            image, _, to_lab = scan(species, 0)
            leaf = specimen(species, 0) if is_outlined else whole_picture(image, to_lab)
            editor.add(species, make_entry(leaf, Features.CLASSICAL))
    change_features(path, "pretrained")
    library, rng = Library.open(path), np.random.default_rng(0)
    clutter = [
        Image(rng.integers(0, brightest, (8, 6, 3), np.uint8).repeat(side, 0).repeat(side, 1))
        for brightest, side in ((256, 24), ((90, 200, 60), 8))
    ]
    for photo in (*clutter, scan("lobed", 100)[0]):
        assert len(identify_image(library, photo)[0]["candidates"]) == 2


def test_other_weights_are_refused(weights, tmp_path):
    with pytest.raises(InputError, match="There is no"):
        install_network(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"something else")
    with pytest.raises(InputError, match="does not hold the weights"):
        install_network(tmp_path)
