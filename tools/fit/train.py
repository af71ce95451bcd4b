"""Fit the networks of src/estimate/fewcast/shots_model.c, whose arithmetic is repeated here."""

from __future__ import annotations

from dataclasses import dataclass

import banks
import numpy as np
from harvest import CLASSIFIERS, NAMES, SHOTS
from library import Library
from network import Array, Layers, Standardised, Tensor, activate, angle, interval_loss, torch
from tasks import Tasks

BATCH = 384
STEPS = (4000, 4500)  # for nearest class mean and for the others
# The outputs of the narrow networks span several units, too many for weights that start small.
GAIN = 4
NORMAL_95, WIDEST, MODEL_SHOTS = 1.645, 8, 10
CLASS_LOSS = 0.05  # the weight of the error per class, beside the task's
DIFFERENCE_LOSS = 1.0  # and that of the error of a classifier's lead over nearest class mean
LOSING_CELLS = 0.7  # the extra weight of cells in which the best rival wins
UNMARKED = 0.05  # the share of tasks shown without their classifier's mark
# How often a variant's tasks are drawn, beside a plain bank's.
SHARES = {
    "half1": 0.5,
    "half2": 0.5,
    banks.ENCODERS: 0.15,
    banks.REAL_ENCODERS: 0.15,
    banks.SIMULATED: 1.3,
    banks.COPIED: 0,
    banks.SHUFFLED: 0.5,
}


@dataclass
class Predictions:
    """One row a task, or a class. The curves have a column for each later step."""

    accuracy: Array
    widths: Array
    curve: Array
    curve_widths: Array
    per_class: Array
    class_widths: Array

    @staticmethod
    def missing(tasks: Tasks) -> Predictions:
        count, classes, later = len(tasks.truth), len(tasks.class_truth), len(SHOTS)
        shapes = [(count,), (count, 2), (count, later), (count, later, 2), (classes,), (classes, 2)]
        return Predictions(*(np.full(shape, np.nan, np.float32) for shape in shapes))


def tensor(values: Array) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32))


def factor(outputs: Tensor) -> Tensor:
    return outputs.clamp(-4, 4).exp()


def narrow(layers: Layers, name: str, inputs: Tensor) -> Tensor:
    return GAIN * layers(f"{name}_last", activate(layers(f"{name}_first", inputs)))


def error_root(accuracy: Array) -> Tensor:
    return tensor(np.sqrt((1 - accuracy).clip(0)))


def interval_score(
    centre: Tensor, widths: Tensor, queries: Tensor, truth: Tensor, tail: Tensor
) -> Tensor:
    """On the scale of angles, with the noise of the queries added as interval.c does."""
    below, above = (widths * widths + NORMAL_95**2 / (4 * queries[..., None])).sqrt().unbind(-1)
    # An end past 100 % gains nothing, but must still be drawn back.
    high = torch.minimum(centre + above, torch.tensor(np.pi / 2) + 0.05 * above)
    return interval_loss(centre - below, high, angle(truth), tail)


def draw(shares: Array, steps: int, size: int = BATCH) -> Array:
    return np.random.default_rng(0).choice(len(shares), (steps, size), p=shares / shares.sum())


def parts(chosen: Array) -> list[Array]:
    return np.array_split(np.flatnonzero(chosen), 1 + chosen.sum() // 2000)


class Model:
    """Of nearest class mean, or with `scores` of all the other classifiers."""

    def __init__(self, library: Library, tasks: Tasks, scores: bool) -> None:
        self.library, self.tasks, self.scores = library, tasks, scores
        self.members = tasks.scored & ((tasks.classifier > 0) == scores)
        own = np.flatnonzero(self.members)
        rows = tasks.class_rows(own)[0]
        # Places in the inputs, which hold this model's tasks and classes alone.
        self.place = np.cumsum(self.members) - 1
        self.class_place = np.cumsum(np.repeat(self.members, tasks.ways)) - 1
        inputs = tasks.rows["inputs"][own, : library.task_inputs[scores]]
        self.marks = len(CLASSIFIERS) - 1
        if scores:
            family = np.array([CLASSIFIERS.index(name.partition(":")[0]) for name in NAMES])
            marked = np.random.default_rng(0).random(len(own)) > UNMARKED
            marks = np.eye(self.marks)[family[tasks.classifier[own]] - 1]
            inputs[:, -self.marks :], self.marked = marks, marked
        self.task_inputs = Standardised(inputs)
        self.class_inputs = Standardised(tasks.classes[rows, : library.class_inputs[scores]])
        self.shares = self.members * np.where(tasks.ways >= 50, 2.0, 1.0)
        for variant, share in SHARES.items():
            self.shares[tasks.of_variants(variant)] *= share
        self.left, self.uneven_then, self.uneven = tasks.curve_terms()
        self.means = Predictions.missing(tasks)

    def inputs_of(self, chosen: Array, fitting: bool) -> Tensor:
        inputs = self.task_inputs.values[self.place[chosen]]
        if fitting and self.scores:
            blank = tensor(-self.task_inputs.mean / self.task_inputs.scale)[-self.marks :]
            inputs[~self.marked[self.place[chosen]], -self.marks :] = blank
        return inputs

    def classes(
        self, layers: Layers, chosen: Array, fitting: bool
    ) -> tuple[Tensor, Tensor, Array, Array]:
        """The accuracy of each chosen task and of its classes, with Tasks.class_rows."""
        tasks = self.tasks
        rows, owner = tasks.class_rows(chosen)
        of = torch.from_numpy(owner)
        context = layers("context", self.inputs_of(chosen, fitting)).index_select(0, of)
        inputs = self.class_inputs.values.index_select(0, torch.from_numpy(self.class_place[rows]))
        wide = activate(context + layers("class_first", inputs))
        outputs = layers("class_last", activate(layers("class_second", wide)))
        facts = tensor(tasks.facts[rows])
        anchor, smoothed, shots, sharing = facts[:, 2:].T
        if self.scores:
            of_means = self.means.per_class[tasks.class_rows(tasks.means_task[chosen])[0]]
            anchor = (tensor(of_means) * sharing).logit(1e-7).clamp(-8, 14)
        corrections = ((outputs[:, 2:] + 0.3).clamp(-1, 2) * facts[:, :2]).sum(1)
        modelled = (anchor + outputs[:, 0].clamp(-12, 12) + corrections).sigmoid()
        prior_shots = 8 * outputs[:, 1].clamp(-3, 3).exp()
        each = (
            smoothed + (modelled - smoothed) * prior_shots / (prior_shots + shots - 1)
        ) / sharing
        total = torch.zeros(len(chosen)).index_add(0, of, each)
        return total / tensor(tasks.ways[chosen]), each, rows, owner

    def error_scale(self) -> Array:
        """Turns a task's error into its share of the MAPE of its cell's best rival."""
        tasks = self.tasks
        # A small cell's rival can be lucky, so it is eased towards the noise of a count.
        truth = tasks.cell_mean(tasks.truth).clip(0.02, 0.998)
        counting = 70 * np.sqrt((1 - truth) / truth / tasks.cell_mean(tasks.ways * tasks.harmonic))
        rival = (tasks.best_rival * tasks.cell_size + 4 * counting) / (tasks.cell_size + 4) + 0.1
        scale: Array = 100 / np.minimum(rival, 3 * counting)[tasks.cell] / tasks.truth.clip(0.05)
        return scale.clip(max=300)

    def fit_accuracy(self, allowed: Array, out: Predictions) -> Layers:
        """Fits to the allowed tasks, and writes the accuracy of all of this model's."""
        tasks, library, scale = self.tasks, self.library, self.error_scale()
        wide, ratios = library.wide[self.scores], np.ones(len(tasks.cell_size))
        layers = Layers(
            {
                "context": (len(self.task_inputs.mean), wide),
                "class_first": (len(self.class_inputs.mean), wide),
                "class_second": (wide, library.narrow),
                "class_last": (library.narrow, 4),
            }
        )

        def loss(batch: Array) -> Tensor:
            total, each, rows, owner = self.classes(layers, batch, True)
            error, cells = total - tensor(tasks.truth[batch]), tasks.cell[batch]
            losing = 1 + LOSING_CELLS * ((ratios[cells] - 0.95) / 0.3).clip(0, 1)
            ratios[cells] += 0.02 * (error.detach().abs().numpy() * scale[batch] - ratios[cells])
            weight = tensor(scale[batch] * (1 if self.scores else losing))
            class_error = (each - tensor(tasks.class_truth[rows])).abs()
            class_weight = tensor((scale[batch] / tasks.ways[batch])[owner])
            value = weight @ error.abs() + CLASS_LOSS * class_weight @ class_error
            if self.scores:
                beside = tasks.means_task[batch]
                missed = error - tensor(self.means.accuracy[beside] - tasks.truth[beside])
                # Squared while it is small, because a choice should follow the expected lead.
                missed = torch.nn.functional.smooth_l1_loss(
                    weight * missed, 0 * error, reduction="sum"
                )
                value = value + DIFFERENCE_LOSS * missed
            return value / BATCH

        layers.optimise(draw(self.shares * allowed, STEPS[self.scores]), loss)
        with torch.no_grad():
            for part in parts(self.members):
                total, each, rows, _ = self.classes(layers, part, False)
                out.accuracy[part], out.per_class[rows] = total.numpy(), each.numpy()
        return layers

    def task_outputs(
        self, layers: Layers, chosen: Array, accuracy: Array, fitting: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The interval's widths, and the curve with its widths."""
        tasks = self.tasks
        inputs = [self.inputs_of(chosen, fitting), error_root(accuracy[chosen])[:, None]]
        factors = factor(narrow(layers, "task", torch.cat(inputs, 1)))
        shots = tensor(tasks.harmonic[chosen])[:, None]
        ways = tensor(np.minimum(tasks.ways[chosen], self.library.fitted_ways))[:, None]
        now, last = (0.5 / (ways * shots).sqrt() * factors[:, :4].clamp(max=WIDEST)).split(2, 1)
        if not fitting:
            count, share = (
                tensor(tasks.ways[chosen])[:, None] * shots,
                shots / (shots + MODEL_SHOTS),
            )
            spread = tensor(accuracy[chosen] * (1 - accuracy[chosen]))[:, None].clamp(min=0)
            counted = NORMAL_95 * 0.5 / count.sqrt()
            half_error = 0.25 / count / (spread + 0.125 / count).sqrt()
            now = now.maximum(share * torch.cat([counted + half_error, counted], 1))
        gain, balance_gain = 2 * factors[:, 4:5] / shots, 0.1 * factors[:, 5:6]
        left, uneven = tensor(self.left[chosen]), tensor(self.uneven[chosen])[:, None]
        rise = gain * (1 - left) / (1 + factors[:, 6:] * left)
        rise = rise + balance_gain * (uneven - tensor(self.uneven_then[chosen]))
        progress = (rise / (gain + balance_gain * uneven))[..., None]
        curve = (tensor(accuracy[chosen])[:, None].logit(1e-6) + rise).sigmoid().clamp(max=1 - 1e-6)
        return (
            now,
            curve,
            now[:, None].detach() + progress.detach() * (last - now.detach())[:, None],
        )

    def class_widths(
        self, layers: Layers, rows: Array, owners: Array, known: Predictions
    ) -> Tensor:
        shots = tensor(self.tasks.class_shots[rows])
        extras = [
            error_root(known.per_class[rows]),
            error_root(known.accuracy[owners]),
            shots.rsqrt(),
        ]
        sizes = tensor(self.tasks.rows["inputs"][owners[:, None], self.library.size_inputs])
        inputs = [self.class_inputs.values[self.class_place[rows]], torch.stack(extras, 1), sizes]
        return (
            0.5
            * shots.rsqrt()[:, None]
            * factor(narrow(layers, "width", torch.cat(inputs, 1))).clamp(max=WIDEST)
        )

    def fit_intervals(self, allowed: Array, known: Predictions) -> Layers:
        """`known` has accuracies from weights that did not see the task's data set, so that the
        intervals are fitted to honest errors."""
        tasks, units = self.tasks, self.library.narrow
        layers = Layers(
            {
                "task_first": (len(self.task_inputs.mean) + 1, units),
                "task_last": (units, 7),
                "width_first": (len(self.class_inputs.mean) + 5, units),
                "width_last": (units, 2),
            }
        )
        # With many ways the error is mostly the data set's own, and few data sets have so many.
        tails = np.interp(
            np.log(tasks.ways), np.log([10, 50]), [0.043 if self.scores else 0.05, 0.02]
        )
        rng = np.random.default_rng(0)

        def loss(batch: Array) -> Tensor:
            widths, curve, curve_widths = self.task_outputs(layers, batch, known.accuracy, True)
            queries, tail = tensor(tasks.queries[batch]), tensor(tails[batch])
            centre, truth = angle(tensor(known.accuracy[batch])), tensor(tasks.truth[batch])
            score = interval_score(centre, widths, queries, truth, tail)
            later = tensor(tasks.later[batch])
            seen, later = later.isfinite(), later.nan_to_num()
            ahead = interval_score(
                angle(curve).detach(),
                curve_widths,
                queries[:, None],
                later,
                (0.6 if self.scores else 0.85) * tail[:, None],
            )
            ahead = ((ahead + 0.4 * (angle(curve) - angle(later)).abs()) * seen).sum(1)
            size = tensor(np.sqrt(tasks.ways[batch] * tasks.harmonic[batch]))

            rows = tasks.first_class[batch] + rng.integers(tasks.ways[batch])
            by_class = interval_score(
                angle(tensor(known.per_class[rows])),
                self.class_widths(layers, rows, batch, known),
                queries / tensor(tasks.ways[batch]),
                tensor(tasks.class_truth[rows]),
                torch.tensor(0.055),
            )
            by_class = by_class * tensor(np.sqrt(tasks.class_shots[rows]))
            return (size * (5 * score + 1.5 * ahead) + 5 * by_class).mean()

        layers.optimise(draw(self.shares * allowed, 1500, 2 * BATCH), loss)
        return layers

    def predict_intervals(self, layers: Layers, chosen: Array, out: Predictions) -> None:
        with torch.no_grad():
            for part in parts(chosen & self.members):
                outputs = self.task_outputs(layers, part, out.accuracy, False)
                out.widths[part], out.curve[part], out.curve_widths[part] = (
                    o.numpy() for o in outputs
                )
                rows, owner = self.tasks.class_rows(part)
                out.class_widths[rows] = self.class_widths(layers, rows, part[owner], out).numpy()

    def weights(self, accuracy: Layers, intervals: Layers) -> dict[str, Array]:
        """The layers as the C code takes them, on inputs that are not standardised."""
        layers = {**accuracy.arrays(), **intervals.arrays()}
        for name in ("context", "task_first"):
            layers[name] = self.task_inputs.restore(layers[name])
        for name in ("class_first", "width_first"):
            layers[name] = self.class_inputs.restore(layers[name])
        for name in ("task_last", "width_last"):
            layers[name] *= GAIN
        return layers


def fit_accuracies(models: list[Model], allowed: Array) -> tuple[list[Layers], Predictions]:
    """The other classifiers start from nearest class mean's forecast."""
    out = Predictions.missing(models[0].tasks)
    models[1].means = out
    return [model.fit_accuracy(allowed, out) for model in models], out


def predict_left_out(models: list[Model]) -> Predictions:
    """The accuracy of each task, from weights that were fitted to the other folds."""
    tasks = models[0].tasks
    result = Predictions.missing(tasks)
    for fold in np.unique(tasks.fold):
        chosen = tasks.fold == fold
        rows, out = np.repeat(chosen, tasks.ways), fit_accuracies(models, ~chosen)[1]
        result.accuracy[chosen], result.per_class[rows] = out.accuracy[chosen], out.per_class[rows]
    return result


def add_left_out_intervals(models: list[Model], known: Predictions) -> None:
    folds = models[0].tasks.fold
    for fold in np.unique(folds):
        for model in models:
            model.predict_intervals(model.fit_intervals(folds != fold, known), folds == fold, known)
