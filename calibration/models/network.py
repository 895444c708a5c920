"""The network of Guerrero et al. (2010): RGB, or RGB and HSV, to six principal components of reflectance."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from calibration.measurements import Chips, Estimate, Validation
from imaging import spectra_to_lab

COMPONENTS = 6
_MAX_EPOCHS = 1000
_GOAL_MEAN_SQUARE = 2e-5
_PLATEAU_EPOCHS = 10
_PLATEAU_GAIN = 0.005
_DAMPING_RANGE = (1e-9, 1e10)
_FIRST_DAMPING = 1.0
_LAB_UNIT = 100.0


@dataclass(frozen=True, eq=False)
class Network:
    """Each layer's last row is its bias. Without a basis, the outputs are Lab."""

    layers: tuple[NDArray[np.float64], ...]
    basis: NDArray[np.float64] | None

    def estimate(self, rgb: NDArray) -> Estimate:
        outputs = _forward(self.layers, _inputs(rgb, with_hsv=len(self.layers[0]) > 4))[-1]
        if self.basis is None:
            return Estimate(outputs * _LAB_UNIT, None)
        spectra = np.clip(outputs @ self.basis, 0, 1)
        return Estimate(spectra_to_lab(spectra), spectra)


def principal_components(reflectance: NDArray) -> NDArray[np.float64]:
    """Return one component per row. As in the paper, the mean is not subtracted."""
    return np.linalg.svd(reflectance, full_matrices=False)[2][:COMPONENTS]


def fit_network(
    chips: Chips, *, with_hsv: bool = True, hidden: tuple[int, ...] = (5,), starts: int = 2
) -> Network:
    """Train tanh layers of these sizes; the defaults give the paper's 6-5-6.

    So small a network often settles in a poor minimum, so the best of several starts is kept.
    """
    if chips.reflectance is None:
        basis, targets = None, chips.lab / _LAB_UNIT
    else:
        basis = principal_components(chips.reflectance)
        targets = chips.reflectance @ basis.T
    inputs = _inputs(chips.rgb, with_hsv=with_hsv)
    sizes = (inputs.shape[1], *hidden, targets.shape[1])
    networks = [
        Network(_levenberg_marquardt(_random_layers(sizes, seed), inputs, targets), basis)
        for seed in range(starts)
    ]
    return min(networks, key=lambda network: Validation.of(network.estimate(chips.rgb), chips).mean)


def _random_layers(sizes: tuple[int, ...], seed: int) -> tuple[NDArray, ...]:
    random = np.random.default_rng(seed)
    return tuple(random.normal(0, 0.5 / np.sqrt(ins), (ins + 1, outs)) for ins, outs in pairwise(sizes))


def _levenberg_marquardt(
    layers: tuple[NDArray, ...], inputs: NDArray, targets: NDArray
) -> tuple[NDArray, ...]:
    # scipy's version refuses more weights than targets, which most of the paper's architectures have.
    from scipy.linalg import cho_factor, cho_solve

    def misfit(candidate: tuple[NDArray, ...]) -> NDArray:
        return (targets - _forward(candidate, inputs)[-1]).ravel()

    residual, damping = misfit(layers), _FIRST_DAMPING
    history = [residual @ residual]
    splits = np.cumsum([layer.size for layer in layers])[:-1]
    for _ in range(_MAX_EPOCHS):
        jacobian = _backpropagate(layers, inputs)
        is_wide = jacobian.shape[1] > len(residual)
        normal = jacobian @ jacobian.T if is_wide else jacobian.T @ jacobian
        while damping < _DAMPING_RANGE[1]:
            factor = cho_factor(normal + damping * np.eye(len(normal)), check_finite=False)
            step = (
                jacobian.T @ cho_solve(factor, residual)
                if is_wide
                else cho_solve(factor, residual @ jacobian)
            )
            steps = np.split(step, splits)
            trial = tuple(
                layer + part.reshape(layer.shape) for layer, part in zip(layers, steps, strict=True)
            )
            trial_residual = misfit(trial)
            if trial_residual @ trial_residual < history[-1]:
                layers, residual, damping = trial, trial_residual, max(damping / 3, _DAMPING_RANGE[0])
                break
            damping *= 3
        history.append(residual @ residual)
        if history[-1] < _GOAL_MEAN_SQUARE * len(residual):
            break
        if len(history) > _PLATEAU_EPOCHS and history[-1] >= (1 - _PLATEAU_GAIN) * history[-_PLATEAU_EPOCHS]:
            break
    return layers


def _forward(layers: tuple[NDArray, ...], inputs: NDArray) -> list[NDArray]:
    """The inputs, then the activations of each layer."""
    activations = [inputs]
    for depth, layer in enumerate(layers, 1):
        summed = activations[-1] @ layer[:-1] + layer[-1]
        activations.append(np.tanh(summed) if depth < len(layers) else summed)
    return activations


def _backpropagate(layers: tuple[NDArray, ...], inputs: NDArray) -> NDArray[np.float64]:
    """The derivative of every output of every sample (rows) by every weight (columns)."""
    *entering, outputs = _forward(layers, inputs)
    count, width = outputs.shape
    gradient = np.broadcast_to(np.eye(width), (count, width, width))
    blocks = []
    for layer, activation in zip(layers[::-1], entering[::-1], strict=True):
        with_bias = np.column_stack([activation, np.ones(count)])
        blocks.append(np.einsum("ni,noj->noij", with_bias, gradient).reshape(count * width, -1))
        gradient = (gradient @ layer[:-1].T) * (1 - activation**2)[:, None, :]
    return np.hstack(blocks[::-1])


def _inputs(rgb: NDArray, *, with_hsv: bool) -> NDArray[np.float64]:
    """Centred on zero, where tanh is steepest."""
    return 2 * (np.column_stack([rgb, _hsv(rgb)]) if with_hsv else rgb) - 1


def _hsv(rgb: NDArray) -> NDArray[np.float64]:
    value, chroma, largest = rgb.max(axis=1), np.ptp(rgb, axis=1), rgb.argmax(axis=1)
    rows = np.arange(len(rgb))
    turn = (rgb[rows, (largest + 1) % 3] - rgb[rows, (largest + 2) % 3]) / np.where(chroma > 0, chroma, 1)
    return np.column_stack([(2 * largest + turn) / 6 % 1, chroma / np.where(value > 0, value, 1), value])
