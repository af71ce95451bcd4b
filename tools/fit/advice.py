"""Fit the networks of compare.c and suspects.c in src/estimate/fewcast."""

from __future__ import annotations

import banks
import numpy as np
from library import Library
from network import Array, Layers, Standardised, Tensor, interval_loss, torch
from tasks import Tasks
from train import GAIN, Predictions, draw, factor, narrow, tensor

# The share of wrong labels that a suspect's probability assumes.
WRONG_LABELS = 0.02
DECAY = 0.01
cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits


class Pairs:
    """Two forecasts on the same shots, the higher one first."""

    def __init__(self, library: Library, tasks: Tasks, known: Predictions) -> None:
        self.library = library
        usable = np.isfinite(tasks.paired[:, 0] + known.accuracy[tasks.pairs[:, :2]].sum(axis=1))
        pairs, paired = tasks.pairs[usable], tasks.paired[usable].copy()
        turned = known.accuracy[pairs[:, 0]] < known.accuracy[pairs[:, 1]]
        pairs[turned, :2] = pairs[turned, 1::-1]
        # Of each three inputs the first two change sign with the order.
        paired[np.ix_(turned, np.arange(paired.shape[1]) % 3 < 2)] *= -1
        self.first, self.second, self.same_features = pairs.T
        first, second = known.accuracy[self.first], known.accuracy[self.second]
        self.lead, self.truth = first - second, tasks.truth[self.first] - tasks.truth[self.second]
        ways, mean = tasks.ways[self.first], (first + second) / 2
        shots = ways * np.minimum(tasks.harmonic[self.first], tasks.harmonic[self.second])
        self.unit = np.sqrt((mean * (1 - mean) + 0.005) / shots)
        extras = [np.arcsinh(self.lead / self.unit), np.sqrt((1 - mean).clip(0)), ways / shots]
        extras += [np.log(shots.clip(max=1000)), 1 / ways, self.same_features]
        self.inputs = Standardised(np.column_stack([paired, *extras]))

    def outputs(self, layers: Layers, chosen: Array) -> tuple[Tensor, Tensor]:
        """The widths in units of `unit`, and the logit that the first is truly the better."""
        outputs = narrow(layers, "pair", self.inputs.values[chosen])
        return factor(outputs[:, :2]), outputs[:, 2]

    def fit(self, allowed: Array) -> Layers:
        units = self.library.narrow
        layers = Layers({"pair_first": (len(self.inputs.mean), units), "pair_last": (units, 3)})
        missed, better = tensor((self.truth - self.lead) / self.unit), tensor(self.truth > 0)

        def loss(batch: Array) -> Tensor:
            widths, logits = self.outputs(layers, batch)
            score = interval_loss(-widths[:, 0], widths[:, 1], missed[batch], 0.05).mean()
            return score + 0.5 * cross_entropy(logits, better[batch])

        layers.optimise(draw(allowed[self.first] * 1.0, 2500, 1024), loss, DECAY)
        return layers

    def left_out(self, folds: Array) -> tuple[Array, Array, Array]:
        """The lower and upper ends of each lead, and the probability that it is positive."""
        widths, probability = np.empty((len(self.lead), 2)), np.empty(len(self.lead))
        for fold in np.unique(folds):
            layers, chosen = self.fit(folds != fold), np.flatnonzero(folds[self.first] == fold)
            with torch.no_grad():
                found, logits = self.outputs(layers, chosen)
            widths[chosen], probability[chosen] = found.numpy(), logits.sigmoid().numpy()
        below, above = widths.T * self.unit
        return self.lead - below, self.lead + above, probability


class Suspects:
    """Shots that fall to another class when held out. A bank's own labels count as right."""

    def __init__(self, library: Library, tasks: Tasks) -> None:
        self.library, self.tasks = library, tasks
        self.inputs = Standardised(tasks.suspects)
        # Wrong labels come from the noisy variants, and as many right ones as make their share.
        self.noisy = tasks.of_variants("noisy")
        self.shares = 1.0 * (self.noisy | tasks.of_variants(*banks.PLAIN))
        # Large tasks would else drown the small ones.
        rows = np.nan_to_num(tasks.ways * tasks.harmonic, nan=1)
        self.shares *= (tasks.classifier == 0) & (tasks.shots >= 3)
        self.shares += 0.2 * (
            tasks.of_variants(banks.MISLABELLED) & (tasks.classifier == 0) & (tasks.shots >= 3)
        )
        self.shares /= np.maximum(rows, 50)
        wrong = self.shares @ tasks.wrong_labels / (self.shares @ rows)
        self.weights = self.shares[tasks.suspect_task]
        self.weights[tasks.suspect_wrong] *= WRONG_LABELS / wrong

    def logits(self, layers: Layers, chosen: Array) -> Tensor:
        return narrow(layers, "suspect", self.inputs.values[chosen])[:, 0]

    def fit(self, allowed: Array) -> Layers:
        units, wrong = self.library.narrow, tensor(self.tasks.suspect_wrong)
        shapes = {"suspect_first": (len(self.inputs.mean), units), "suspect_last": (units, 1)}
        layers = Layers(shapes)
        batches = draw(self.weights * allowed[self.tasks.suspect_task], 2500, 1024)
        layers.optimise(
            batches, lambda batch: cross_entropy(self.logits(layers, batch), wrong[batch]), DECAY
        )
        return layers

    def left_out(self) -> Array:
        """Each one's probability."""
        folds, result = self.tasks.fold, np.empty(len(self.weights))
        for fold in np.unique(folds):
            chosen = np.flatnonzero(folds[self.tasks.suspect_task] == fold)
            layers = self.fit(folds != fold)
            with torch.no_grad():
                result[chosen] = self.logits(layers, chosen).sigmoid().numpy()
        return result


def advice_weights(pairs: Pairs, suspects: Suspects, allowed: Array) -> dict[str, Array]:
    layers = {**suspects.fit(allowed).arrays(), **pairs.fit(allowed).arrays()}
    layers["suspect_first"] = suspects.inputs.restore(layers["suspect_first"])
    layers["pair_first"] = pairs.inputs.restore(layers["pair_first"])
    for name in ("suspect_last", "pair_last"):
        layers[name] *= GAIN
    return layers
