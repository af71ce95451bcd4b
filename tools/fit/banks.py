"""Real banks, their harder and easier variants, and simulated ones."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from network import Array

Generator = np.random.Generator
MOST_ROWS = 400  # of a class
PLAIN = ("raw", "unit")
HALVES = ("half1", "half2")
ALTERED = ("fine", "faint", "hard", "easy", "narrow", "noisy")
SHUFFLED, MISLABELLED, COPIED, ENCODERS = "shuffled", "mislabelled", "copied", "encoders"
VARIANTS = (*PLAIN, *HALVES, *ALTERED, SHUFFLED, MISLABELLED, COPIED, ENCODERS)
# The range of factors on the class means.
STRETCHES = {"faint": (0.0, 0.4), "hard": (0.4, 0.7), "easy": (1.3, 2.0), MISLABELLED: (2.0, 5.0)}
# Banks that make_banks.py encodes from the same items, after their data set's number of classes.
SAME_ITEMS = (
    (100, "cifar-dinov2", "cifar-resnet18"),
    (150, "clinc-distilbert", "clinc-minilm", "clinc-tfidf"),
    (10, "fashion-dinov2", "fashion-pixels"),
)
REAL_ENCODERS = "real-encoders"
SIMULATED = "simulated"
MIXED_BANKS, ISOTROPIC_BANKS, SEPARATED_BANKS = 45, 35, 18
SIMULATED_BANKS = MIXED_BANKS + ISOTROPIC_BANKS + SEPARATED_BANKS


@dataclass(frozen=True)
class Bank:
    """`name` is DATASET-ENCODER. `rows` are less `centre`; each class lists its rows' numbers."""

    name: str
    variant: str
    rows: Array
    centre: Array
    classes: list[Array]

    @property
    def title(self) -> str:
        return f"{self.name}.{self.variant}"

    @cached_property
    def lengths(self) -> Array:
        squares: Array = np.einsum("ij,ij->i", self.rows, self.rows)
        return np.sqrt(squares)

    @cached_property
    def means(self) -> Array:
        return np.array([self.rows[members].mean(axis=0) for members in self.classes])

    def with_features(self, features: Array) -> Bank:
        centre = features.mean(axis=0, dtype=np.float32)
        return replace(self, rows=features.astype(np.float32) - centre, centre=centre.astype(float))


def generator(title: str) -> Generator:
    return np.random.default_rng(zlib.crc32(title.encode()))


def bank_of(name: str, variant: str, classes: list[Array]) -> Bank:
    """From each class's features."""
    features = np.concatenate(classes)
    members = np.split(np.arange(len(features)), np.cumsum([len(c) for c in classes[:-1]]))
    return Bank(name, variant, features, features[0], members).with_features(features)


def read_bank(path: Path) -> Bank:
    with np.load(path) as file:
        features, labels = file["features"].astype(np.float32), file["labels"]
    classes = [features[labels == label][:MOST_ROWS] for label in np.unique(labels)]
    least = min(30, int(np.median([len(rows) for rows in classes])))
    return bank_of(path.stem, "raw", [rows for rows in classes if len(rows) >= least])


def read_same_items(folder: Path, total: int, *names: str) -> list[Bank]:
    """The items that the banks share, in one order. This undoes the shuffles of make_banks.py."""
    grids = []
    for name in names:
        with np.load(folder / f"{name}.npz") as file:
            features, classes = file["features"].astype(np.float32), file["labels"].max() + 1
        chosen = np.random.default_rng(0).permutation(total)[:classes]
        labels = np.repeat(chosen, len(features) // classes)
        order = generator(name).permutation(len(labels))
        order = order[np.argsort(labels[order], kind="stable")]
        grids.append(features[np.argsort(order)].reshape(classes, -1, features.shape[1]))
    classes, rows = (min(grid.shape[axis] for grid in grids) for axis in (0, 1))
    return [bank_of(names[0], REAL_ENCODERS, list(grid[:classes, :rows])) for grid in grids]


def project(bank: Bank, dimensions: int, rng: Generator) -> Bank:
    axes = rng.standard_normal((bank.rows.shape[1], dimensions), np.float32) / dimensions**0.5
    return replace(bank, rows=bank.rows @ axes, centre=bank.centre @ axes)


def alter(bank: Bank, variant: str) -> Bank:
    """The variants that are not named here differ in how their episodes are drawn."""
    rng, bank = generator(bank.name + variant), replace(bank, variant=variant)
    if variant == "unit":
        return bank.with_features(bank.rows / bank.lengths[:, None])
    if variant in HALVES:
        order = generator("halves").permutation(len(bank.classes))
        return replace(bank, classes=[bank.classes[c] for c in order[HALVES.index(variant) :: 2]])
    if variant in STRETCHES:
        shifts = np.float32(rng.uniform(*STRETCHES[variant]) - 1) * bank.means
        sizes = [len(members) for members in bank.classes]
        return replace(bank, rows=bank.rows + np.repeat(shifts, sizes, axis=0))
    return project(bank, 2 ** int(rng.integers(3, 7)), rng) if variant == "narrow" else bank


def other_encoders(bank: Bank) -> list[Bank]:
    """The same items under weaker encoders, whose errors agree with the bank's more or less."""
    rng = generator(bank.name + ENCODERS)
    narrow = [project(bank, dimensions, rng) for dimensions in (16, 32, 32, 64, 128)]
    size = bank.lengths.mean() / 128**0.5
    noise = (size * rng.standard_normal(narrow[-1].rows.shape, np.float32) for _ in range(2))
    noisy = [narrow[-1].with_features(narrow[-1].rows + part) for part in noise]
    return [bank, alter(bank, "unit"), *narrow, *noisy]


def isotropic_classes(number: int, rng: Generator) -> list[Array]:
    """A grid of 16 to 1,024 dimensions by margins that run from chance to certainty."""
    dimensions = (16, 64, 256, 512, 1024)[number % 5]
    z = (0.1, 0.5, 1.0, 1.6, 2.3, 3.1, 4.2)[number // 5] * rng.uniform(0.9, 1.1)
    size = np.sqrt((z * z + np.sqrt(z**4 + z * z * dimensions / 1.25)) / dimensions)
    means = (size * rng.normal(size=(20, dimensions))).astype(np.float32)
    return [mean + rng.standard_normal((160, dimensions), np.float32) for mean in means]


def separated_classes(number: int, rng: Generator) -> list[Array]:
    """Classes 7 to 80 deviations apart, so that only wrong labels make errors."""
    dimensions = (8, 16, 32, 64, 128, 256)[number % 6]
    size = np.exp(rng.uniform(np.log(7), np.log(80))) / np.sqrt(2 * dimensions)
    means = (size * rng.normal(size=(10, dimensions))).astype(np.float32)
    return [mean + rng.standard_normal((700, dimensions), np.float32) for mean in means]


def mixed_classes(number: int, rng: Generator) -> list[Array]:
    """Gaussian or Student classes in 2 to 512 dimensions, with a flat or falling spectrum."""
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
        noise = rng.standard_normal((120, dimensions), np.float32) * axes
        noise *= np.exp(unevenness * rng.normal())
        noise /= np.sqrt(rng.chisquare(freedom, (120, 1)) / (freedom - 2))
        classes.append((noise + size * between * rng.normal(size=dimensions)).astype(np.float32))
    return classes


def simulate(number: int) -> Bank:
    rng, name = np.random.default_rng(number), f"{SIMULATED}-{number}"
    if number < MIXED_BANKS:
        return bank_of(name, SIMULATED, mixed_classes(number, rng))
    if number < MIXED_BANKS + ISOTROPIC_BANKS:
        return bank_of(name, SIMULATED, isotropic_classes(number - MIXED_BANKS, rng))
    return bank_of(name, MISLABELLED, separated_classes(number, rng))
