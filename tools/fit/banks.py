"""Real banks, their harder and easier variants, and simulated ones."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from library import Array

MOST_ROWS = 160
PLAIN = ("raw", "unit")
HALVES = ("half1", "half2")
ALTERED = ("fine", "faint", "hard", "easy", "narrow", "noisy")
# The range of factors on the class means.
STRETCHES = {"faint": (0.0, 0.4), "hard": (0.4, 0.7), "easy": (1.3, 2.0)}
SIMULATED = "simulated"
MIXED_BANKS, ISOTROPIC_BANKS = 54, 35


@dataclass(frozen=True)
class Bank:
    """`name` is DATASET-ENCODER; each class is an array of rows."""

    name: str
    variant: str
    classes: list[Array]

    @property
    def title(self) -> str:
        return f"{self.name}.{self.variant}"


def generator(title: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(title.encode()))


def read_classes(path: Path) -> list[Array]:
    with np.load(path) as file:
        features, labels = file["features"].astype(np.float32), file["labels"]
    classes = [features[labels == label][:MOST_ROWS] for label in np.unique(labels)]
    least = min(30, max(map(len, classes)))
    classes = [rows for rows in classes if len(rows) >= least]
    centre = np.concatenate(classes).mean(axis=0)
    return [rows - centre for rows in classes]


def with_wrong_labels(classes: list[Array], rng: np.random.Generator) -> list[Array]:
    everything, share = np.concatenate(classes), rng.uniform(0.02, 0.1)
    return [
        np.where(rng.random((len(rows), 1)) < share, rng.choice(everything, len(rows)), rows)
        for rows in classes
    ]


def alter(classes: list[Array], variant: str, rng: np.random.Generator) -> list[Array]:
    """`raw` and `fine` keep the rows: fine-grained episodes differ in their choice of classes."""
    if variant == "unit":
        return [rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in classes]
    if variant in HALVES:
        order = generator("halves").permutation(len(classes))
        return [classes[index] for index in order[HALVES.index(variant) :: 2]]
    if variant in STRETCHES:
        stretch = rng.uniform(*STRETCHES[variant])
        return [rows + (stretch - 1) * rows.mean(axis=0) for rows in classes]
    if variant == "narrow":
        axes = rng.standard_normal((classes[0].shape[1], 2 ** rng.integers(3, 7)), np.float32)
        return [rows @ axes for rows in classes]
    return with_wrong_labels(classes, rng) if variant == "noisy" else classes


def variants(path: Path, skipped: set[str]) -> Iterator[Bank]:
    """`skipped` holds titles."""
    wanted = [name for name in PLAIN + HALVES + ALTERED if f"{path.stem}.{name}" not in skipped]
    classes = read_classes(path) if wanted else []
    for variant in wanted:
        yield Bank(path.stem, variant, alter(classes, variant, generator(path.stem + variant)))


def simulate_isotropic(number: int, rng: np.random.Generator) -> list[Array]:
    """A grid of 16 to 2,048 dimensions by margins that run from chance to certainty."""
    dimensions = (16, 64, 256, 768, 2048)[number % 5]
    z = (0.1, 0.5, 1.0, 1.6, 2.3, 3.1, 4.2)[number // 5] * rng.uniform(0.9, 1.1)
    size = np.sqrt((z * z + np.sqrt(z**4 + z * z * dimensions / 1.25)) / dimensions)
    means = (size * rng.normal(size=(20, dimensions))).astype(np.float32)
    return [mean + rng.standard_normal((MOST_ROWS, dimensions), np.float32) for mean in means]


def simulate(number: int) -> Bank:
    """Gaussian or Student classes in 2 to 512 dimensions, with a flat or falling spectrum."""
    rng = np.random.default_rng(number)
    if number >= MIXED_BANKS:
        classes = simulate_isotropic(number - MIXED_BANKS, rng)
        return Bank(f"{SIMULATED}{number}-{classes[0].shape[1]}d", SIMULATED, classes)
    dimensions = 2 ** (1 + number % 9)
    plain = number % 4 == 0  # The model of the Gaussian estimators, where they are at their best.
    decay = 0 if plain else rng.choice([0, 0.5, 1, 1.5])
    freedom = 1e6 if plain else rng.choice([4, 8, 1e6])
    unevenness = 0 if plain else rng.choice([0, 0.15, 0.3])
    own_axes = rng.random() < 0.3

    within = np.arange(1, dimensions + 1) ** (-decay / 2)
    within /= np.linalg.norm(within)
    between = within ** rng.choice([0, 1, 1, 1.5])
    between /= np.linalg.norm(between)
    # The size of the means at which a typical pair's margin is z deviations at about five shots.
    z = np.exp(rng.uniform(np.log(0.8), np.log(4.5)))
    half = z * z * (within**2 @ between**2)
    size = np.sqrt(half + np.sqrt(half * half + z * z * (within**4).sum() / 3))

    classes = []
    for _ in range(100):
        axes = rng.permutation(within) if own_axes else within
        noise = rng.normal(size=(MOST_ROWS, dimensions)) * axes * np.exp(unevenness * rng.normal())
        noise /= np.sqrt(rng.chisquare(freedom, (MOST_ROWS, 1)) / (freedom - 2))
        classes.append((noise + size * between * rng.normal(size=dimensions)).astype(np.float32))
    return Bank(f"{SIMULATED}{number}-{dimensions}d", SIMULATED, classes)
