"""A second implementation of docs/method.md: direct, slow, and sharing nothing with the first.

A support set is a list with one array of shots for each class.
"""

import numpy as np


def means_of(support):
    return np.array([shots.mean(axis=0) for shots in support])


def squared_distances(a, b):
    return ((a[:, None] - b[None]) ** 2).sum(axis=-1)


def nearest(rows, means):
    return squared_distances(rows, means).argmin(axis=1)


def true_accuracy(support, queries):
    means = means_of(support)
    return np.mean([np.mean(nearest(rows, means) == c) for c, rows in enumerate(queries)])


def leave_one_out(support):
    scored = [c for c, shots in enumerate(support) if len(shots) > 1]
    right = []
    for fold in range(max(map(len, support))):
        kept = [np.delete(s, fold % len(s), axis=0) if len(s) > 1 else s for s in support]
        held = np.array([support[c][fold % len(support[c])] for c in scored])
        right.append(nearest(held, means_of(kept)) == scored)
    return np.mean(right)


def leave_one_out_singly(support):
    def is_right(c, i):
        kept = [np.delete(s, i, axis=0) if a == c else s for a, s in enumerate(support)]
        return nearest(support[c][i : i + 1], means_of(kept))[0] == c

    scored = [(c, len(shots)) for c, shots in enumerate(support) if len(shots) > 1]
    return np.mean([np.mean([is_right(c, i) for i in range(k)]) for c, k in scored])


def covariances(support):
    """Each class's, with the pooled one for a class of one shot, and the pooled one."""
    scatters = [(s - s.mean(axis=0)).T @ (s - s.mean(axis=0)) for s in support]
    pooled = sum(scatters) / sum(len(s) - 1 for s in support)
    own = [m / (len(s) - 1) if len(s) > 1 else pooled for m, s in zip(scatters, support)]
    return own, pooled


def place(targets, dimensions, smacof):
    ways = len(targets)
    centring = np.eye(ways) - 1 / ways
    values, vectors = np.linalg.eigh(-centring @ targets @ centring / 2)
    points = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1][:, :dimensions]

    def stress(x):
        return ((np.sqrt(squared_distances(x, x)) - np.sqrt(targets)) ** 2).sum()

    for _ in range(300 if smacof else 0):
        lengths = np.sqrt(squared_distances(points, points))
        pulls = np.sqrt(targets) / np.where(lengths > 0, lengths, np.inf)
        before, points = stress(points), (np.diag(pulls.sum(axis=1)) - pulls) @ points / ways
        if before - stress(points) <= 1e-6 * targets.sum():
            break
    return points


def gaussian(support, name, draws, smacof=True):
    distance, _, model = name.partition("-")
    ways, shots = len(support), np.array([len(s) for s in support])
    model = model or ("shared" if shots.min() <= (ways - 1) ** 2 else "full")
    means = means_of(support)
    _, singular, axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    axes = axes[singular > 1e-5 * singular[0]]
    points = (means - means.mean(axis=0)) @ axes.T
    dimensions = len(axes)

    if distance != "naive":
        naive = squared_distances(means, means)
        noise = np.array([np.trace(c) for c in covariances(support)[0]]) / shots
        targets = np.maximum(0, naive - noise[:, None] - noise[None])
        if distance == "projected":
            targets = targets**2 / np.where(naive > 0, naive, 1)
        placed = place(targets, dimensions, smacof)
        left, _, right = np.linalg.svd(placed.T @ points)
        points = placed @ left @ right

    own, pooled = covariances([s @ axes.T for s in support])
    generator = np.random.default_rng(0)
    shares = []
    for c in range(ways):
        covariance = {
            "identity": np.eye(dimensions),
            "shared": np.eye(dimensions) * np.trace(pooled) / dimensions,
            "isotropic": np.eye(dimensions) * np.trace(own[c]) / dimensions,
            "full": own[c],
        }[model]
        drawn = generator.multivariate_normal(points[c], covariance, draws, method="eigh")
        scores = drawn @ points.T - (points**2).sum(axis=1) / 2
        tied = scores >= scores.max(axis=1, keepdims=True) - 1e-9
        shares.append(np.mean(tied[:, c] / tied.sum(axis=1)))
    return np.mean(shares)
