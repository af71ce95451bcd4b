"""Draw episodes from banks, and record the library's evidence beside the true accuracy."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from banks import (
    HALVES,
    ISOTROPIC_BANKS,
    MIXED_BANKS,
    PLAIN,
    SIMULATED,
    Bank,
    generator,
    simulate,
    variants,
)
from library import Array, Library

SHOTS = (1, 2, 3, 5, 10, 20, 50)
UNEVEN = 0
EPISODES = {2: 100, 3: 30, 5: 400, 10: 40, 20: 20, 50: 6, 100: 3}


def plan(bank: Bank) -> Iterator[tuple[int, int]]:
    """The ways and the most shots of each episode. Deep ones cost most, so they are fewer."""
    rows = min(map(len, bank.classes))
    share = 1 if bank.variant in PLAIN + HALVES else 0.2
    for ways, episodes in EPISODES.items():
        if ways > len(bank.classes) or (bank.variant in HALVES and ways != 5):
            continue
        for number in range(round(episodes * share)):
            wanted = 50 if number % 4 == 0 and ways <= 20 else 20 if ways <= 50 else 10
            yield ways, max(k for k in SHOTS if k <= min(wanted, max(0.55 * rows, 10)))


def true_accuracies(classes: list[Array], queries: list[Array], means: Array) -> Array:
    """Steps x ways, from means of steps x ways x dimensions."""
    flat = means.reshape(-1, means.shape[2])
    levels = (flat * flat).sum(axis=1) / 2
    shares = []
    for index, (rows, chosen) in enumerate(zip(classes, queries)):
        scores = ((rows @ flat.T)[chosen] - levels).reshape(len(chosen), *means.shape[:2])
        shares.append((scores.argmax(axis=2) == index).mean(axis=0))
    return np.array(shares, np.float32).T


def play(
    library: Library, classes: list[Array], depth: int, rng: np.random.Generator
) -> dict[str, Array]:
    """One episode: a task with uneven shots, then one for each number of shots up to `depth`."""
    ways, even = len(classes), [k for k in SHOTS if k <= depth]
    most = rng.choice(even[2:])
    uneven = np.exp(rng.uniform(0, np.log(most + 1), ways)).astype(int)
    uneven[0] = max(uneven[0], 2)
    shots = np.array([uneven] + [[k] * ways for k in even])

    orders = [rng.permutation(len(rows)) for rows in classes]
    support = np.array([rows[order[:depth]] for rows, order in zip(classes, orders)])
    queries = [order[depth:] for order in orders]
    averaging = (np.arange(depth) < shots.T[..., None]) / shots.T[..., None]
    means = (averaging.astype(np.float32) @ support).transpose(1, 0, 2)
    by_class = true_accuracies(classes, queries, means)

    later = np.full((len(shots), len(SHOTS)), np.nan, np.float32)
    later[:, : len(even)] = by_class[1:].mean(axis=1)
    later[shots.max(axis=1, keepdims=True) >= np.array(SHOTS)] = np.nan
    tasks, class_rows = library.describe(support, shots, int(rng.integers(2**32)))
    return {
        "tasks": tasks,
        "ways": np.full(len(shots), ways),
        "shots": np.array([UNEVEN, *even]),
        "harmonic": (1 / (1 / shots).mean(axis=1)).astype(np.float32),
        "queries": np.full(len(shots), ways**2 / sum(1 / len(q) for q in queries), np.float32),
        "truth": by_class.mean(axis=1),
        "later": later,
        "classes": class_rows,
        "class_shots": shots.ravel().astype(np.float32),
        "class_truth": by_class.ravel(),
    }


def harvest(library: Library, bank: Bank) -> dict[str, Array]:
    rng = generator(bank.title)
    means = np.array([rows.mean(axis=0) for rows in bank.classes])
    remoteness = (means * means).sum(axis=1) - 2 * means @ means.T
    episodes = []
    for ways, depth in plan(bank):
        choice = np.argsort(remoteness[rng.integers(len(means))])
        chosen = rng.permutation(choice[: ways + 2] if bank.variant == "fine" else choice)[:ways]
        episodes.append(play(library, [bank.classes[c] for c in chosen], depth, rng))
    record = {key: np.concatenate([episode[key] for episode in episodes]) for key in episodes[0]}
    return {**record, "bank_classes": np.array([len(means)])}


def fill_cache(library: Library, folder: Path, cache: Path) -> None:
    """Harvest each bank of `folder`, and the simulated ones, unless `cache` has them."""
    cache.mkdir(parents=True, exist_ok=True)

    def banks() -> Iterator[Bank]:
        for path in sorted(folder.glob("*.npz")):
            cached = {file.stem for file in cache.iterdir()}
            yield from variants(path, skipped=cached)
        for number in range(MIXED_BANKS + ISOTROPIC_BANKS):
            if not any(cache.glob(f"{SIMULATED}{number}-*")):
                yield simulate(number)

    for bank in banks():
        np.savez(cache / f"{bank.title}.npz", **harvest(library, bank))  # type: ignore[arg-type]
