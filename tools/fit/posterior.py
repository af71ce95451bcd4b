"""Fit the rounds of src/estimate/unlabelled/posterior.c, whose arithmetic is repeated here."""

from __future__ import annotations

import numpy as np
from network import Array, Layers, Tensor, torch
from pool_library import PoolLibrary, Sizes
from pools import Bank, choose_banks, draw_task, random_case, random_shots, random_size

# A batch has about so many pairs of a row and an outcome, unless one task has more.
BATCH_PAIRS, MOST_PAIRS = 6000, 16000
GRAPH_SHOTS = 20


def new_layers(sizes: Sizes) -> Layers:
    shapes = {}
    for number in range(sizes.rounds):
        shapes[f"rounds[{number}].context"] = (2 * sizes.summaries + 1, sizes.context)
        shapes[f"rounds[{number}].settings"] = (sizes.context, 2 * sizes.hidden + 1)
        shapes[f"rounds[{number}].pair"] = (sizes.round_inputs, sizes.hidden)
    layers = Layers(shapes)
    with torch.no_grad():
        for number in range(sizes.rounds):
            settings = layers.tensors[f"rounds[{number}].settings"]
            settings[:-1] *= 0.4
            settings[-1] *= 1.5
    return layers


def run_rounds(sizes: Sizes, layers: Layers, graphs: dict[str, Array]) -> list[Tensor]:
    """Each round's log probabilities: tasks x outcomes x rows."""
    g = {name: torch.from_numpy(array) for name, array in graphs.items()}
    tasks, outcomes, _, rows = g["pairs"].shape
    labels, real = g["shots"], (g["labels"] >= 0)[:, None]
    ways, shots, counts = outcomes - 1, labels.shape[1], labels.sum(1, keepdim=True)
    smoothers = g["smoothers"].view(tasks, -1, shots + rows)
    from_shots = torch.bmm(labels.expand(tasks, -1, -1), smoothers[:, :, :shots].mT)
    from_rows = smoothers[:, :, shots:].mT.contiguous()
    row_inputs = g["rows"][:, None].expand(-1, outcomes, -1, -1)
    fixed = torch.cat([g["pairs"], row_inputs, torch.ones(tasks, outcomes, 1, rows)], 2)
    p = log_p = torch.zeros(tasks, outcomes, rows)
    results = []
    for number in range(sizes.rounds):
        smoothed = torch.baddbmm(from_shots, p, from_rows) if number else from_shots
        at_shots, at_rows = smoothed.view(tasks, outcomes, sizes.smoothers, -1).split(
            [shots, rows], 3
        )
        similar, ridge, near = at_rows.unbind(2)
        pooled = p.sum(2, keepdim=True)
        mass = counts + pooled
        usual = mass.sum(1, keepdim=True) / ways + 0.3
        inverse = 1 / (mass + 0.3 - p)
        similar, rarity = similar * inverse, usual * inverse
        ridge, near = 3 * ridge, 3 * near

        own = (at_shots * labels[:, None]).sum(3)
        own = torch.cat([own[..., :1] / (mass - 0.7).clamp(min=0.3), 3 * own[..., 1:]], 2)
        sums = (torch.stack([similar, ridge, near, 2 * p], 2) * p[:, :, None]).sum(3)
        tightness = (sums[..., :1] + own[..., :1]) / (mass + 0.01)
        known = pooled[:, :ways].mean(1, keepdim=True) + 0.5
        summary = torch.cat(
            [
                g["outcomes"],
                own / counts.clamp(min=1),
                sums / (pooled + 0.5),
                tightness,
                ((mass + 0.3) / usual).log(),
                ((pooled + 0.5) / known).log(),
            ],
            2,
        )
        foreign = 3 * pooled[:, ways:] / (pooled.sum(1, keepdim=True) + 1)
        whole = torch.cat([summary[:, :ways].mean(1, keepdim=True), foreign], 2)
        summary = torch.cat([summary, whole.expand(-1, outcomes, -1)], 2).flatten(0, 1)
        name = f"rounds[{number}]."
        settings = layers(name + "settings", layers(name + "context", summary).relu())
        biases, gains, offset = settings.split(sizes.hidden, 1)

        score = similar - tightness / 2
        messages = [
            similar,
            (score - score[:, :ways].max(1, keepdim=True).values).clamp(min=-10),
            ridge,
            ridge - ridge.max(1, keepdim=True).values,
            ridge * rarity.sqrt(),
            near,
            (near * rarity + 0.1).log() / 2,
            2 * p,
            log_p.clamp(min=-8) / 3,
        ]
        inputs = torch.cat([torch.stack(messages, 2), fixed], 2).flatten(0, 1)
        pair = layers.tensors[name + "pair"]
        weights = [pair[:-1].T.expand(len(inputs), -1, -1), (biases + pair[-1])[..., None]]
        hidden = torch.bmm(torch.cat(weights, 2), inputs).relu_()
        logits = torch.bmm(gains[:, None], hidden)[:, 0] + offset
        log_p = logits.view(tasks, outcomes, rows).log_softmax(1)
        p = log_p.exp() * real
        results.append(log_p)
    return results


def draw_graphs(
    library: PoolLibrary, banks: list[Bank], rng: np.random.Generator
) -> dict[str, Array]:
    while True:
        ways, rows = random_size(MOST_PAIRS, rng)
        shots = random_shots(ways, min(GRAPH_SHOTS, 400 // ways), rng)
        cost = (ways + 1) * rows + (shots.sum() + rows) ** 2 // 120 + 100
        chosen = choose_banks(banks, shots, rows, max(1, round(BATCH_PAIRS / cost)), rng)
        if chosen:
            return library.graphs(
                [draw_task(b, shots, rows, random_case(rng), rng, 0) for b in chosen]
            )


def fit_rounds(library: PoolLibrary, banks: list[Bank], layers: Layers, steps: range) -> None:
    """Minimise the cross-entropy of the rows' outcomes. Each of `steps` seeds a batch."""

    def loss(step: int) -> Tensor:
        graphs = draw_graphs(library, banks, np.random.default_rng(step))
        labels, cross_entropy = torch.from_numpy(graphs["labels"]), torch.nn.functional.nll_loss
        losses = [
            cross_entropy(log_p, labels, ignore_index=-1, reduction="sum")
            for log_p in run_rounds(library.sizes, layers, graphs)
        ]
        # The rows of one task err together, so a batch of few tasks says less.
        weight = 4 * min(1, len(labels) / 8) ** 0.5 / labels.numel()
        return weight * (losses[-1] + 0.08 * sum(losses[:-1]))

    torch.set_flush_denormal(True)
    layers.optimise(steps, loss, decay=0.02)
