"""Fit the networks of src/estimate/fewcast/network.c, whose forward pass is repeated here."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from banks import HALVES
from harvest import SHOTS
from library import Array, Library
from tasks import Tasks

torch: Any = importlib.import_module("torch")
Tensor = Any

BATCH = 512
# The networks know the banks that they are fitted to, so other banks are covered a little less.
TAIL = 0.045
NORMAL_95 = 1.645


@dataclass(frozen=True)
class Recipe:
    steps: int = 3000
    decay: float = 0.1
    class_loss: float = 0.05  # the weight of the error per class, beside the task's
    losing_cell_weight: float = 3.0


def activate(values: Tensor) -> Tensor:
    return (values + (values * values + 1).sqrt()) / 2


def angle(accuracy: Tensor) -> Tensor:
    return accuracy.clamp(0, 1).sqrt().asin()


class Standardised:
    """Inputs at zero mean and unit variance, which `restore` folds back into a layer."""

    def __init__(self, inputs: Array) -> None:
        self.mean: Array = np.asarray(np.nanmean(inputs, 0, np.float64))
        self.scale: Array = np.maximum(np.nanstd(inputs, 0, np.float64), 0.05)
        self.values = torch.from_numpy(((inputs - self.mean) / self.scale).astype(np.float32))

    def restore(self, layer: Array) -> Array:
        layer, count = layer.astype(np.float64), len(self.mean)
        layer[:count] /= self.scale[:, None]
        layer[-1] -= self.mean @ layer[:count]
        return layer


class Model:
    def __init__(self, library: Library, tasks: Tasks, recipe: Recipe) -> None:
        torch.set_num_threads(1)
        self.library, self.tasks, self.recipe = library, tasks, recipe
        self.task_inputs = Standardised(tasks.rows["inputs"])
        self.class_inputs = Standardised(tasks.classes["inputs"])
        self.class_facts = torch.from_numpy(
            np.stack([tasks.classes["anchor"], tasks.classes["smoothed"], tasks.class_shots], 1)
        )
        self.layers: dict[str, Tensor] = {}
        self.rng = np.random.default_rng(0)
        self.accuracy = np.full(len(tasks.truth), np.nan, np.float32)

    def reset(self) -> None:
        torch.manual_seed(0)
        self.rng = np.random.default_rng(0)
        task, each = len(self.task_inputs.mean), len(self.class_inputs.mean)
        wide, narrow = self.library.wide, self.library.narrow
        shapes = {
            "context": (task, wide),
            "class_first": (each, wide),
            "class_second": (wide, narrow),
            "class_last": (narrow, 2),
            "task_first": (task + 1, narrow),
            "task_last": (narrow, 4),
        }
        for name, (inputs, outputs) in shapes.items():
            size = (0.1 if name.endswith("last") else 0.7) / inputs**0.5
            self.layers[name] = (torch.randn(inputs + 1, outputs) * size).requires_grad_()

    def apply(self, name: str, inputs: Tensor) -> Tensor:
        return torch.addmm(self.layers[name][-1], inputs, self.layers[name][:-1])

    def classes(self, chosen: Array) -> tuple[Tensor, Tensor, Array, Array]:
        """The accuracy of each chosen task and of its classes, with Tasks.class_rows."""
        rows, owner = self.tasks.class_rows(chosen)
        at, of = torch.from_numpy(rows), torch.from_numpy(owner)
        context = self.apply("context", self.task_inputs.values[chosen]).index_select(0, of)
        wide = activate(context + self.apply("class_first", self.class_inputs.values[at]))
        outputs = self.apply("class_last", activate(self.apply("class_second", wide)))
        anchor, smoothed, shots = self.class_facts[at].T
        modelled = (anchor + outputs[:, 0].clamp(-12, 12)).sigmoid()
        prior_shots = 8 * outputs[:, 1].clamp(-3, 3).exp()
        each = smoothed + (modelled - smoothed) * prior_shots / (prior_shots + shots - 1)
        total = torch.zeros(len(chosen)).index_add(0, of, each)
        return total / torch.from_numpy(self.tasks.ways[chosen]), each, rows, owner

    def outlook(self, chosen: Array) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The interval's ends as unclipped angles, its reach, and the accuracy at each of SHOTS."""
        accuracy = torch.from_numpy(self.accuracy[chosen]).clamp(1e-6, 1 - 1e-7)[:, None]
        inputs = torch.cat([self.task_inputs.values[chosen], (1 - accuracy).sqrt()], 1)
        factors = self.apply("task_last", activate(self.apply("task_first", inputs)))
        factors = factors.clamp(-4, 4).exp()
        shots = torch.from_numpy(self.tasks.harmonic[chosen])[:, None]
        ways = np.minimum(self.tasks.ways[chosen], self.library.fitted_ways)
        reach = factors[:, :2].clamp(max=8) * 0.5 / (torch.from_numpy(ways)[:, None] * shots).sqrt()
        guess = self.tasks.rows["inputs"][chosen, len(self.class_inputs.mean)]
        reach = reach * torch.from_numpy(((2.8 - guess) / 0.3).clip(0.1, 1))[:, None]
        noise = torch.from_numpy(NORMAL_95**2 / (4 * self.tasks.queries[chosen]))[:, None]
        below, above = (reach * reach + noise).sqrt().T
        left = (shots / torch.tensor(SHOTS)).clamp(max=1)
        gain = 2 * factors[:, 2:3] / shots * (1 - left) / (1 + factors[:, 3:] * left)
        centre = angle(accuracy[:, 0])
        return centre - below, centre + above, reach, (accuracy.logit() + gain).sigmoid()

    def optimise(self, prefixes: tuple[str, ...], batches: Array, loss: Callable[..., Any]) -> None:
        layers = [layer for name, layer in self.layers.items() if name.startswith(prefixes)]
        adam = torch.optim.AdamW(layers, weight_decay=self.recipe.decay, fused=True)
        rate = torch.optim.lr_scheduler.OneCycleLR(adam, 0.01, len(batches), pct_start=0.1)
        for batch in batches:
            adam.zero_grad()
            loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(layers, 5)
            adam.step()
            rate.step()

    def draw(self, shares: Array, steps: int) -> Array:
        return self.rng.choice(len(shares), (steps, BATCH), p=shares / shares.sum())

    def fit_accuracy(self, shares: Array) -> None:
        """Minimise each cell's MAPE over its best rival's, leaning on cells that lose to it."""
        tasks, recipe = self.tasks, self.recipe
        # A small cell's rival can be lucky, so it is eased towards the noise of a count.
        truth = tasks.cell_mean(tasks.truth).clip(0.02)
        counting = 70 * np.sqrt((1 - truth) / truth / tasks.cell_mean(tasks.ways * tasks.harmonic))
        rival = (tasks.best_rival * tasks.cell_size + 4 * counting) / (tasks.cell_size + 4) + 0.1
        scale = 100 / rival[tasks.cell] / tasks.truth.clip(0.02)
        ratios = np.ones(len(rival))

        def loss(batch: Array) -> Tensor:
            total, each, rows, owner = self.classes(batch)
            error = (total - torch.from_numpy(tasks.truth[batch])).abs()
            cells = tasks.cell[batch]
            losing = 1 + recipe.losing_cell_weight * ((ratios[cells] - 0.95) / 0.3).clip(0, 1)
            ratios[cells] += 0.01 * (error.detach().numpy() * scale[batch] - ratios[cells])
            weight = torch.from_numpy((scale[batch] * losing).astype(np.float32))
            class_error = (each - torch.from_numpy(tasks.class_truth[rows])).abs()
            class_weight = (weight / torch.from_numpy(tasks.ways[batch]))[owner]
            return (weight @ error + recipe.class_loss * class_weight @ class_error) / BATCH

        self.optimise(("context", "class"), self.draw(shares, recipe.steps), loss)

    def fit_outlook(self, shares: Array) -> None:
        """Minimise the quantile loss of the interval's ends and the error of the curve."""
        tasks = self.tasks

        def loss(batch: Array) -> Tensor:
            low, high, _, curve = self.outlook(batch)
            truth = angle(torch.from_numpy(tasks.truth[batch]))
            high = high.clamp(max=np.pi / 2)
            score = TAIL * (high - low) + (low - truth).relu() + (truth - high).relu()
            later = torch.from_numpy(tasks.later[batch])
            missed = (curve - later.nan_to_num()).abs() * later.isfinite()
            missed = missed.sum(1) / (later.nan_to_num(1).amax(1) * (1.1 - truth.sin() ** 2)).sqrt()
            size = torch.from_numpy(np.sqrt(tasks.ways[batch] * tasks.harmonic[batch]))
            return (size * (5 * score + 0.3 * missed)).mean()

        self.optimise(("task",), self.draw(shares, self.recipe.steps // 2), loss)

    def fit(self, allowed: Array) -> None:
        """Fit to the allowed tasks, and set `accuracy` for all."""
        tasks = self.tasks
        shares = np.where(np.isin(tasks.variant, HALVES), 0.5, 1)
        shares *= (allowed & tasks.scored) * np.where(tasks.ways >= 50, 2, 1)
        self.reset()
        self.fit_accuracy(shares)
        with torch.no_grad():
            for part in np.array_split(np.flatnonzero(tasks.scored), 200):
                self.accuracy[part] = self.classes(part)[0].numpy()
        self.fit_outlook(shares)

    def weights(self) -> dict[str, Array]:
        """The layers as the C code takes them, on inputs that are not standardised."""
        layers = {name: layer.detach().numpy() for name, layer in self.layers.items()}
        for name in ("context", "task_first"):
            layers[name] = self.task_inputs.restore(layers[name])
        layers["class_first"] = self.class_inputs.restore(layers["class_first"])
        return layers
