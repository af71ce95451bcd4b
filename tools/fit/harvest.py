"""Draw episodes from banks, and record the library's evidence beside the true accuracy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import banks
import numpy as np
from banks import Bank, Generator
from library import FACTS, Described, Episode, Library
from network import Array

SHOTS = (1, 2, 3, 5, 10, 20, 50, 100, 200)
UNEVEN = 0
CLASSIFIERS = (
    "ncm",
    "cosine",
    "logistic",
    "logistic-balanced",
    "ridge",
    "lda",
    "knn",
    "soft-kmeans",
)
# Drawn more often the earlier they stand. The tables show the first two.
TUNED = (
    *("knn:k=5", "logistic:C=0.316", "knn:k=3", "logistic:C=10", "knn:k=10", "ridge:alpha=0.1"),
    *("logistic:C=0.03", "ridge:alpha=10", "knn:k=2", "logistic-balanced:C=0.1", "knn:k=20"),
    *("logistic:C=1000", "logistic-balanced:C=30", "ridge:alpha=300", "ridge:alpha=0.003"),
    *("soft-kmeans:iterations=1", "soft-kmeans:iterations=20"),
    *("soft-kmeans:temperature=0.03", "soft-kmeans:temperature=1"),
)
NAMES = CLASSIFIERS + TUNED
# By ways, for a plain bank: episodes of nearest class mean alone, and of every classifier.
EPISODES = {
    2: (50, 7),
    3: (20, 3),
    5: (130, 34),
    10: (24, 4),
    20: (14, 1.5),
    50: (10, 0.6),
    100: (8, 0.2),
}
ALTERED_SHARE = 0.15
# With fewer classes, a half of a bank is little more than one episode.
LEAST_HALF = 8


def plan(bank: Bank, rng: Generator) -> Iterator[tuple[int, int, bool]]:
    """Each episode's ways, its most shots, and whether it has every classifier."""
    rows = int(np.percentile([len(members) for members in bank.classes], 10))
    whole = bank.variant in (*banks.PLAIN, *banks.HALVES)
    for ways, counts in EPISODES.items():
        largest = 250 if ways <= 5 else 200 if ways <= 20 else 3 * ways
        if ways > len(bank.classes) or (
            bank.variant in (*banks.HALVES, banks.COPIED) and ways != 5
        ):
            continue
        if bank.variant in banks.HALVES and len(bank.classes) < LEAST_HALF:
            continue
        for every, count in enumerate(counts):
            if every and bank.variant in (*banks.HALVES, banks.ENCODERS):
                continue
            share = 1 if whole else 0.5 if bank.variant == banks.ENCODERS else ALTERED_SHARE
            if bank.variant == banks.REAL_ENCODERS:
                share = 0 if every else 2 if ways == 5 else 8
            if every and not whole:
                share *= 0.7
            for _ in range(int(count * share + rng.random())):
                # Deep episodes cost most, so they are fewer.
                most = rng.choice([20, 50, 200], p=[0.75, 0.2, 0.05])
                if every:
                    most = rng.choice([5, 10, 20, 50], p=[0.35, 0.55, 0.09, 0.01])
                if bank.variant == banks.MISLABELLED:
                    most = 200 if not every else 50 if rng.random() < 0.05 else 20
                if bank.variant in (banks.COPIED, banks.ENCODERS, banks.REAL_ENCODERS):
                    most = 10 if bank.variant == banks.COPIED else 20
                most = min(most, max(0.55 * rows, 10), (largest if every else 1000) / ways)
                yield ways, max(k for k in SHOTS if k <= most), bool(every)


def uneven_shots(ways: int, depth: int, rng: Generator) -> Array:
    """Two steps: uneven shots, and the same with the smaller classes filled up halfway."""
    most = int(rng.choice([k for k in (3, 5, 8, 10, 20, 50, 200) if k <= depth][-4:]))
    kind = rng.random()
    if kind < 0.4:
        shots = np.exp(rng.uniform(0, np.log(most + 1), ways)).astype(int)
    elif kind < 0.9:
        shots = rng.integers(rng.integers(1, most // 2 + 1), most + 1, ways)
    else:
        shots = np.full(ways, rng.integers(1, 4))
        shots[rng.integers(ways)] = most
    shots[shots.argmax()] = max(shots.max(), 2)
    return np.array([shots, np.maximum(shots, np.ceil(np.sqrt(shots.min() * shots.max())))], int)


def draw(bank: Bank, ways: int, depth: int, every: bool, rng: Generator) -> tuple[Episode, Array]:
    """An episode with even shots, and the rows whose labels it has changed."""
    choice = np.array([c for c, members in enumerate(bank.classes) if len(members) > depth + 4])
    if bank.variant == "fine":
        offsets = bank.means[choice] - bank.means[rng.choice(choice)]
        choice = choice[np.argsort((offsets * offsets).sum(axis=1))[: ways + 2]]
    # A transductive classifier gains less from fewer queries.
    queries = rng.choice([10, 20, 40, 80], p=[0.05, 0.1, 0.05, 0.8]) if every else 120
    queries = 30 if every and ways > 10 else 80 if ways > 10 else max(queries, 2 * depth)
    parts = [
        rng.permutation(bank.classes[c])[: depth + queries] for c in rng.permutation(choice)[:ways]
    ]
    rows, ends = np.concatenate(parts), np.cumsum([len(part) for part in parts])
    wrong = {"noisy": np.exp(rng.uniform(np.log(0.005), np.log(0.1))), banks.SHUFFLED: 1}
    wrong[banks.MISLABELLED] = rng.choice([0, 0.003, 0.01, 0.01, 0.01, 0.03])
    moved = np.flatnonzero(rng.random(len(rows)) < wrong.get(bank.variant, 0) * ways / (ways - 1))
    sources = rng.permutation(moved)
    rows[moved] = rows[sources]
    changed = rows[
        moved[np.searchsorted(ends, moved, "right") != np.searchsorted(ends, sources, "right")]
    ]
    parts = np.split(rows, ends[:-1])
    # The penalties of the linear classifiers make the features' size matter.
    scale = 1.0
    if bank.variant in (*banks.ALTERED, banks.SIMULATED):
        scale = bank.lengths[rows].mean() / np.exp(rng.uniform(np.log(0.3), np.log(30)))
    shots = np.array(
        [[k] * len(parts) for k in SHOTS if k <= depth and (k > 1 or bank.variant in banks.HALVES)]
    )
    support, rest = [part[:depth] for part in parts], [part[depth:] for part in parts]
    return Episode(support, rest, shots, scale, int(rng.integers(2**32))), changed


def with_copies(bank: Bank, episode: Episode, rng: Generator) -> tuple[Bank, Episode]:
    """Each shot three times, with 2 % of noise."""
    support = np.repeat(bank.rows[np.concatenate(episode.support)], 3, axis=0)
    noise = 0.02 * np.sqrt(np.mean((support + bank.centre) ** 2))
    support += np.float32(noise) * rng.standard_normal(support.shape, np.float32)
    rows = np.concatenate([support, bank.rows[np.concatenate(episode.queries)]])
    sizes = [3 * len(part) for part in episode.support] + [len(part) for part in episode.queries]
    parts, ways = np.split(np.arange(len(rows)), np.cumsum(sizes[:-1])), len(episode.support)
    copied = replace(episode, support=parts[:ways], queries=parts[ways:], shots=3 * episode.shots)
    return replace(bank, rows=rows), copied


class Records:
    """Arrays by name, with a row for each task, class, pair or suspect. Tasks count from 0."""

    def __init__(self, library: Library) -> None:
        self.library, self.count = library, 0
        self.parts: dict[str, list[Array]] = defaultdict(list)

    def add(self, found: Described, episode: Episode, names: list[str], labels: Array) -> int:
        """Returns the number of the first task."""
        (steps, ways), first, count = episode.shots.shape, self.count, len(found.tasks)
        self.count += count
        queries = ways**2 / sum(1 / len(part) for part in episode.queries)
        columns = {
            "tasks": found.tasks,
            "ways": np.full(count, ways),
            "shots": np.tile(labels, len(names)),
            "classifier": np.repeat([NAMES.index(name) for name in names], steps),
            "behind_means": np.arange(count) // steps * steps,
            "queries": np.full(count, queries, np.float32),
            "truth": found.class_truth.mean(axis=1),
            "later": np.full((count, len(SHOTS)), np.nan, np.float32),
            "later_shots": np.tile(np.array(SHOTS, np.float32), (count, 1)),
            "facts": found.classes[:, : len(FACTS)],
            "classes": found.classes[:, len(FACTS) :].astype(np.float16),
            "class_truth": found.class_truth.ravel(),
        }
        for key, column in columns.items():
            self.parts[key].append(column)
        return first

    def add_pair(
        self, tasks: Iterable[int], margins: Iterable[Array], shots: Array, same: bool
    ) -> None:
        first, second = margins
        self.parts["pairs"].append(np.array([[*tasks, same]]))
        self.parts["paired"].append(self.library.pair(first, second, shots)[None])

    def add_suspects(self, found: Described, episode: Episode, first: int, changed: Array) -> None:
        self.parts["suspects"].append(found.suspects[:, :-2])
        self.parts["suspect_task"].append(first + found.suspects[:, -2].astype(int))
        self.parts["suspect_wrong"].append(np.isin(found.suspects[:, -1], changed))
        wrong = np.zeros(len(found.tasks), np.float32)
        for c, part in enumerate(episode.support if len(changed) else []):
            wrong[: len(episode.shots)] += np.isin(part, changed).cumsum()[episode.shots[:, c] - 1]
        self.parts["wrong_labels"].append(wrong)


def play(records: Records, bank: Bank, size: tuple[int, int, bool], rng: Generator) -> None:
    """Tasks with even shots and with uneven ones, whose learning curves end at the even ones."""
    episode, changed = draw(bank, *size, rng)
    names, even = ["ncm"], episode.shots[:, 0]
    if size[2]:
        odds = 1 / np.arange(2, len(TUNED) + 2)
        names = [*CLASSIFIERS, *rng.choice(TUNED, 2, replace=False, p=odds / odds.sum())]
    runs = [(episode, even)]
    if bank.variant == banks.COPIED:
        bank, copied = with_copies(bank, episode, rng)
        runs = [(copied, even)]
    elif bank.variant not in banks.HALVES:
        shots = uneven_shots(len(episode.support), size[1], rng)
        support = [part[:most] for part, most in zip(episode.support, shots[1])]
        runs.append((replace(episode, support=support, shots=shots), np.array([UNEVEN] * 2)))
    later = np.full((len(names), 1, len(SHOTS)), np.nan, np.float32)
    for run, labels in runs:
        found, steps = records.library.describe(bank, run, names), len(labels)
        first = records.add(found, run, names, labels)
        records.add_suspects(found, run, first, changed)
        truth = records.parts["truth"][-1].reshape(len(names), steps)
        most = run.shots.max(axis=1) if labels[0] == UNEVEN else labels
        if labels[0] != UNEVEN:
            later[:, 0, np.searchsorted(SHOTS, even)] = truth
        ahead = np.where(most[:, None] < np.array(SHOTS), later, np.nan)
        # No curve ends at one shot, so that column holds the step that is filled up halfway.
        if labels[0] == UNEVEN and (run.shots[1] > run.shots[0]).any():
            ahead[:, 0, 0] = truth[:, 1]
            records.parts["later_shots"][-1][::2, 0] = run.shots[1].min()
        records.parts["later"][-1][:] = ahead.reshape(-1, len(SHOTS))
        for step in range(steps if size[2] else 0):
            for _ in range(3):
                chosen = rng.choice(len(names), 2, replace=False) * steps + step
                records.add_pair(first + chosen, found.margins[chosen], run.shots[step], True)


def compare_encoders(
    records: Records, encoders: list[Bank], size: tuple[int, int, bool], rng: Generator
) -> None:
    episode, changed = draw(encoders[0], *size, rng)
    runs = []
    for index in rng.choice(len(encoders), min(len(encoders), 3), replace=False):
        run = episode
        # Other shots of the same classes stand for an encoder whose errors agree with no other's.
        if encoders[0].variant == banks.ENCODERS and rng.random() < 0.1:
            parts = [
                rng.permutation(np.concatenate(both)) for both in zip(run.support, run.queries)
            ]
            run = replace(
                run, support=[p[: size[1]] for p in parts], queries=[p[size[1] :] for p in parts]
            )
        found = records.library.describe(encoders[index], run, ["ncm"])
        first = records.add(found, run, ["ncm"], run.shots[:, 0])
        records.add_suspects(found, run, first, changed)
        runs.append((first, found.margins))
    for pair in combinations(runs, 2):
        for step, shots in enumerate(episode.shots):
            records.add_pair((a + step for a, _ in pair), (m[step] for _, m in pair), shots, False)


def harvest(library: Library, bank: Bank, *others: Bank) -> dict[str, Array]:
    """`others` are other encoders of the same items."""
    rng, records = banks.generator(bank.title), Records(library)
    encoders = banks.other_encoders(bank) if bank.variant == banks.ENCODERS else []
    if others:
        encoders = [bank, *others]
    for size in plan(bank, rng):
        if not encoders:
            play(records, bank, size, rng)
        elif size[0] <= 20:
            compare_encoders(records, encoders, size, rng)
    arrays = {key: np.concatenate(parts) for key, parts in records.parts.items()}
    return {**arrays, "bank_classes": np.full(records.count, len(bank.classes))}


def fill_cache(library: Library, paths: list[Path], cache: Path) -> None:
    """Harvest every variant of each bank, and the simulated banks, unless `cache` has them."""
    cache.mkdir(parents=True, exist_ok=True)

    def missing() -> Iterator[list[Bank]]:
        for path in paths:
            wanted = [v for v in banks.VARIANTS if not (cache / f"{path.stem}.{v}.npz").exists()]
            if wanted:
                bank = banks.read_bank(path)
                yield from ([banks.alter(bank, variant)] for variant in wanted)
        for number in range(banks.SIMULATED_BANKS):
            if not any(cache.glob(f"{banks.SIMULATED}-{number}.*.npz")):
                yield [banks.simulate(number)]
        for total, *names in banks.SAME_ITEMS:
            if not (cache / f"{names[0]}.{banks.REAL_ENCODERS}.npz").exists():
                yield banks.read_same_items(paths[0].parent, total, *names)

    for bank, *others in missing():
        partial = cache / "partial"
        with partial.open("wb") as file:
            np.savez(file, **harvest(library, bank, *others))  # type: ignore[arg-type]
        partial.rename(cache / f"{bank.title}.npz")
