"""scikit-learn's logistic regression on the episodes of a catalogue, as a peer.

    python bench/peer_logistic.py BANK.npz CATALOGUE.csv none|l2

The model has its defaults, as most users leave it. Only `fit` and `predict` are timed, after one
task that is not. It prints the seconds a task, the mean accuracy and scikit-learn's version.
"""

from __future__ import annotations

import csv
import importlib
import json
import sys
import time
import warnings

import numpy as np

# scikit-learn has no type annotations.
sklearn = importlib.import_module("sklearn")
LogisticRegression = importlib.import_module("sklearn.linear_model").LogisticRegression
ConvergenceWarning = importlib.import_module("sklearn.exceptions").ConvergenceWarning


def read_episodes(path: str) -> list[dict[str, list[int]]]:
    """Each episode's rows, by role."""
    episodes: dict[str, dict[str, list[int]]] = {}
    with open(path, newline="") as file:
        for line in csv.DictReader(file):
            roles = episodes.setdefault(line["episode"], {})
            roles.setdefault(line["role"], []).append(int(line["row"]))
    return list(episodes.values())


def run(path: str, catalogue: str, preprocess: str) -> tuple[float, float]:
    bank = np.load(path)
    features, labels = bank["features"].astype(np.float32), bank["labels"]
    if preprocess == "l2":
        features /= np.linalg.norm(features, axis=1, keepdims=True)
    episodes = read_episodes(catalogue)
    seconds, accuracies = [], []
    for episode in [episodes[0], *episodes]:
        shots, queries = features[episode["support"]], features[episode["query"]]
        known, truth = labels[episode["support"]], labels[episode["query"]]
        start = time.perf_counter()
        said = LogisticRegression().fit(shots, known).predict(queries)
        seconds.append(time.perf_counter() - start)
        accuracies.append(np.mean(said == truth))
    return float(np.mean(seconds[1:])), float(np.mean(accuracies[1:]))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", ConvergenceWarning)
    task_seconds, accuracy = run(*sys.argv[1:])
    found = {"seconds_a_task": task_seconds, "accuracy": accuracy, "version": sklearn.__version__}
    print(json.dumps(found, indent=2))
