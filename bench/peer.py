"""The benchmark's workload in well-vectorised NumPy, as a peer that anyone can run.

    python bench/peer.py BANK.npz [EPISODES]

It is written as a careful NumPy user would write it: single precision for the large arrays, all
49 numbers of shots in one batch, one set of normals an episode, and one pass for the three round
covariances. It prints the seconds a task and the MAPE of each estimator.
"""

from __future__ import annotations

import json
import sys
import time

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]

WAYS, DRAWS = 5, 10_000
SHOTS = np.arange(2, 51)
AXES = WAYS - 1
CLASSES = np.arange(WAYS)


def transposed(matrices: Array) -> Array:
    return np.swapaxes(matrices, -1, -2)


def squared_distances(points: Array) -> Array:
    return np.asarray(((points[:, :, None] - points[:, None]) ** 2).sum(axis=-1))


def true_accuracy(means: Array, queries: list[Array]) -> Array:
    flat = means.reshape(-1, means.shape[-1]).astype(np.float32)
    levels = (flat**2).sum(axis=1, keepdims=True) / 2
    shares = []
    for own, rows in enumerate(queries):
        scores = (flat @ rows.T - levels).reshape(len(SHOTS), WAYS, -1)
        shares.append((scores[:, own] >= scores.max(axis=1)).mean(axis=1))
    return np.asarray(np.mean(shares, axis=0))


def leave_one_out(support: Array, means: Array, products: Array, used: Array) -> Array:
    """`products` is steps x class of the mean x class of the shot x fold."""
    shots = SHOTS[:, None, None, None]
    crossed = np.einsum("cid,aid->cai", support, support)
    levels = (
        shots[..., 0] ** 2 * (means**2).sum(axis=-1)[..., None]
        - 2 * shots[..., 0] * products[:, CLASSES, CLASSES]
        + crossed[CLASSES, CLASSES]
    )
    scores = (shots * products - crossed) - levels[:, :, None] / (2 * (shots - 1))
    right = scores.argmax(axis=1) == CLASSES[:, None]
    return np.asarray((right.mean(axis=1) * used).sum(axis=1) / SHOTS)


def scale_classically(targets: Array) -> Array:
    centring = np.eye(WAYS) - 1 / WAYS
    values, vectors = np.linalg.eigh(-centring @ targets @ centring / 2)
    return np.asarray((vectors * np.sqrt(np.maximum(values, 0))[:, None])[..., 1:])


def place(targets: Array, anchors: Array) -> Array:
    points, wanted = scale_classically(targets), np.sqrt(targets)
    moving = np.ones(len(targets), dtype=bool)
    stress = np.full(len(targets), np.inf)
    for _ in range(300):
        lengths = np.sqrt(squared_distances(points))
        before, stress = stress, ((lengths - wanted) ** 2).sum(axis=(1, 2))
        moving &= before - stress > 1e-6 * targets.sum(axis=(1, 2))
        if not moving.any():
            break
        pulls = wanted / np.where(lengths > 0, lengths, np.inf)
        moved = (pulls.sum(axis=2, keepdims=True) * points - pulls @ points) / WAYS
        points[moving] = moved[moving]
    left, _, right = np.linalg.svd(transposed(points) @ anchors)
    return np.asarray(points @ left @ right)


def monte_carlo(points: Array, factors: Array, spreads: list[Array], normals: Array) -> list[Array]:
    """A draw stays in its cell while spread x the largest of its scaled margins is below 1."""
    differences = points[:, None] - points[:, :, None]
    gaps = np.maximum(squared_distances(points), 1e-12)[..., None] / 2
    rivals = ~np.eye(WAYS, dtype=bool)
    margins = ((differences / gaps) @ factors)[:, rivals].reshape(-1, WAYS, AXES, AXES)
    accuracies = np.empty((len(spreads), len(points)))
    for step, slopes in enumerate(margins.astype(np.float32)):  # one step fits in the cache
        largest = (slopes @ normals).max(axis=1)
        for index, spread in enumerate(spreads):
            limits = (1 / spread[step]).astype(np.float32)[:, None]
            accuracies[index, step] = np.count_nonzero(largest < limits) / largest.size
    return list(accuracies)


def estimates(support: Array, means: Array, normals: Array) -> dict[str, Array]:
    used = (np.arange(SHOTS[-1]) < SHOTS[:, None]).astype(float)
    flat = support.reshape(-1, support.shape[-1])
    products = (means.reshape(-1, flat.shape[1]) @ flat.T).reshape(len(SHOTS), WAYS, WAYS, -1)
    norms = (means**2).sum(axis=-1)
    freedom = SHOTS[:, None] - 1
    traces = (used @ (support**2).sum(axis=-1).T - SHOTS[:, None] * norms) / freedom
    naive = np.maximum(norms[:, None] + norms[:, :, None] - 2 * means @ transposed(means), 0)
    naive[:, CLASSES, CLASSES] = 0
    anchors = scale_classically(naive)

    shots = np.einsum("ktc,kcai->kati", np.linalg.pinv(anchors), products)
    shots = shots * used[:, None, None]
    centres = shots.sum(axis=-1, keepdims=True) / SHOTS[:, None, None, None]
    residuals = (shots - centres) * used[:, None, None]
    values, vectors = np.linalg.eigh(residuals @ transposed(residuals) / freedom[..., None, None])
    factors = vectors * np.sqrt(np.maximum(values, 0))[:, :, None]
    own = np.sqrt(values.mean(axis=-1))
    shared = np.sqrt(values.mean(axis=(1, 2)))[:, None]
    unit = np.ones_like(shared)

    noise = traces / SHOTS[:, None]
    unbiased = np.maximum(naive - noise[:, None] - noise[:, :, None], 0)
    paper = place(unbiased, anchors)
    projected = place(unbiased**2 / np.where(naive > 0, naive, 1), anchors)
    round_factor = np.eye(AXES)
    names = ["paper-identity", "paper-shared", "paper-isotropic", "paper-full"]
    names += ["projected-shared", "projected-isotropic", "naive-shared", "loo"]
    found = monte_carlo(paper, round_factor, [unit, shared, own], normals)
    found += monte_carlo(paper, factors, [unit], normals)
    found += monte_carlo(projected, round_factor, [shared, own], normals)
    found += monte_carlo(anchors, round_factor, [shared], normals)
    return dict(zip(names, [*found, leave_one_out(support, means, products, used)]))


def run(path: str, episodes: int) -> tuple[float, dict[str, float]]:
    """The seconds a task, without reading the bank, and each estimator's MAPE over all shots."""
    bank = np.load(path)
    features, labels = bank["features"].astype(np.float32), bank["labels"]
    classes = [features[labels == label] for label in np.unique(labels)]
    generator = np.random.default_rng(0)
    errors: dict[str, list[Array]] = {}
    start = time.perf_counter()
    for _ in range(episodes):
        chosen = generator.choice(len(classes), WAYS, replace=False)
        shuffled = [generator.permutation(classes[c]) for c in chosen]
        support = np.array([rows[: SHOTS[-1]] for rows in shuffled], dtype=float)
        means = np.swapaxes(support.cumsum(axis=1)[:, 1:], 0, 1) / SHOTS[:, None, None]
        truth = true_accuracy(means, [rows[SHOTS[-1] :] for rows in shuffled])
        normals = generator.standard_normal((WAYS, AXES, DRAWS), dtype=np.float32)
        for name, predicted in estimates(support, means, normals).items():
            errors.setdefault(name, []).append(100 * abs(predicted - truth) / truth)
    seconds = (time.perf_counter() - start) / (episodes * len(SHOTS))
    return seconds, {name: float(np.mean(found)) for name, found in errors.items()}


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    task_seconds, mape = run(sys.argv[1], int(sys.argv[2]) if len(sys.argv) == 3 else 50)
    print(json.dumps({"seconds_a_task": task_seconds, "mape": mape}, indent=2))
