"""The tables of docs/accuracy.md, from predictions for data sets that the weights did not see."""

from __future__ import annotations

from collections.abc import Iterable

import banks
import numpy as np
from advice import Pairs, Suspects
from halves import calibrate_halves
from harvest import CLASSIFIERS, EPISODES, NAMES, SHOTS, TUNED, UNEVEN
from library import Library
from network import Array
from tasks import Tasks
from train import Predictions

FEW_SHOTS = (2, 3, 5, 10)
# Smaller cells are mostly the luck of their episodes.
LEAST_TASKS = 40


def table(title: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return "| " + " | ".join("" if text == "nan" else text for text in texts) + " |"

    names = list(header)
    lines = [f"### {title}", "", line(names), "|---" * len(names) + "|", *map(line, rows)]
    return "\n".join(lines) + "\n"


def percent(values: Array, least: int = LEAST_TASKS) -> str:
    """The mean, in per cent or points."""
    values = values[np.isfinite(values)]
    return f"{100 * values.mean():.1f}" if values.size >= least else ""


def shots_name(shots: int) -> str:
    return "Uneven" if shots == UNEVEN else f"k = {shots}"


def inside(low: Array, truth: Array, high: Array) -> Array:
    return np.where(
        np.isfinite(low + truth), (low <= truth + 1e-6) & (truth - 1e-6 <= high), np.nan
    )


class Report:
    def __init__(self, library: Library, tasks: Tasks, known: Predictions) -> None:
        self.library, self.tasks, self.known = library, tasks, known
        everything = np.arange(len(tasks.truth))
        self.low, self.high, _ = self.interval(everything, known.accuracy, known.widths)
        self.covered = inside(self.low, tasks.truth, self.high)
        self.error, self.mape = abs(known.accuracy - tasks.truth), tasks.mape(known.accuracy)
        self.plain, self.means = tasks.of_variants(*banks.PLAIN), tasks.classifier == 0
        self.few = (tasks.ways == 5) & np.isin(tasks.shots, FEW_SHOTS)
        self.near_chance = tasks.rows["chance"] > library.chance_level

    def interval(
        self,
        at: Array,
        accuracy: Array,
        widths: Array,
        target: Array | float = 0,
        classes: Array | int = 1,
    ) -> Array:
        """For the tasks `at`, on the queries of one of so many classes or of all."""
        tasks = self.tasks
        # At one shot a class no count limits the interval.
        count = np.nan_to_num(tasks.ways[at] * tasks.harmonic[at], nan=np.inf)
        noise, chance = classes / (4 * tasks.queries[at]), tasks.rows["chance"][at]
        return self.library.intervals(
            accuracy, *widths.T, tasks.ways[at], count, chance, noise, target
        )

    def over(self, rival: Array, chosen: Array) -> float:
        """The geometric mean over cells of MAPE over a rival's, weighted by their tasks."""
        cells = chosen[self.tasks.cell_task] & np.isfinite(self.mape + rival)
        if self.tasks.cell_size[cells].sum() < LEAST_TASKS:
            return np.nan
        # The 0.01 keeps cells finite where an estimator and the truth are both at 100 %.
        logs = np.log((self.mape[cells] + 0.01) / (rival[cells] + 0.01))
        return float(np.exp(np.average(logs, weights=self.tasks.cell_size[cells])))

    def interval_of(self, chosen: Array) -> list[str]:
        return [percent(self.covered[chosen]), percent((self.high - self.low)[chosen])]

    def by_shots(self) -> str:
        tasks, rows = self.tasks, []
        for k in (*SHOTS[1:7], UNEVEN):
            chosen = self.plain & self.means & (tasks.ways == 5) & (tasks.shots == k)
            loo = abs(tasks.rows["rivals"][chosen, 0] - tasks.truth[chosen])
            errors = [
                percent(self.error[chosen]),
                percent(loo),
                self.over(tasks.best_rival, chosen),
            ]
            rows.append(
                [
                    k or "Uneven",
                    *errors,
                    *self.interval_of(chosen),
                    percent(self.near_chance[chosen]),
                ]
            )
        header = [
            "Shots",
            "Error",
            "Of `loo`",
            "Over the best rival",
            "Covered",
            "Width",
            "Near chance",
        ]
        return table("By shots", header, rows)

    def by_classifier(self) -> str:
        tasks, rows, loo = self.tasks, [], self.tasks.rivals[0]
        for name in (*CLASSIFIERS, *TUNED[:2], "Other parameters"):
            own = (
                tasks.classifier == NAMES.index(name)
                if name in NAMES
                else tasks.classifier >= len(CLASSIFIERS) + 2
            )
            row: list[object] = [f"`{name}`" if name in NAMES else name]
            for shape in (self.few, (tasks.ways == 5) & (tasks.shots == UNEVEN)):
                chosen = self.plain & own & shape
                row += [
                    percent(self.error[chosen]),
                    self.over(loo, chosen),
                    percent(self.covered[chosen]),
                ]
            rows.append(row)
        header = [
            "Classifier",
            "Error",
            "Over `loo`",
            "Covered",
            "Uneven: error",
            "Over `loo`",
            "Covered",
        ]
        return table("By classifier", header, rows)

    def by_data_set(self) -> str:
        tasks = self.tasks
        real = np.unique(tasks.bank_names[np.unique(tasks.source[tasks.real])])
        groups = {
            name: self.plain
            & tasks.of_banks(*(bank for bank in real if bank.startswith(name + "-")))
            for name in sorted({bank.partition("-")[0] for bank in real})
        }
        groups["**All**"] = self.plain
        groups |= {
            f"*{name}*": tasks.of_variants(name) for name in (*banks.ALTERED, banks.SIMULATED)
        }
        rows = []
        for name, group in groups.items():
            means, others = group & self.few & self.means, group & self.few & ~self.means
            row = [
                name,
                percent(tasks.truth[means]),
                self.over(tasks.best_rival, means),
                *self.interval_of(means),
            ]
            rows.append([*row, self.over(tasks.rivals[0], others), percent(self.covered[others])])
        header = [
            "Data set",
            "Accuracy",
            "Over the best rival",
            "Covered",
            "Width",
            "Other classifiers over `loo`",
            "Covered",
        ]
        return table("By data set", header, rows)

    def by_ways(self) -> str:
        tasks, columns, rows = self.tasks, [*SHOTS[1:6], UNEVEN], []
        for ways in EPISODES:
            chosen = self.plain & (tasks.ways == ways)
            cells = (chosen & self.means & (tasks.shots == k) for k in columns)
            texts = (
                f"{self.over(tasks.rivals[0], c):.2f}, {percent(self.covered[c])}" for c in cells
            )
            others = [
                self.over(tasks.rivals[0], chosen & ~self.means),
                percent(self.covered[chosen & ~self.means]),
            ]
            rows.append(
                [ways, *("" if text.startswith("nan") else text for text in texts), *others]
            )
        header = ["Ways", *map(shots_name, columns), "Other classifiers", "Covered"]
        return table("By ways: MAPE over `loo`'s, and covered", header, rows)

    def hard_cases(self) -> str:
        tasks = self.tasks
        shuffled, wrong = tasks.of_variants(banks.SHUFFLED), tasks.of_variants(banks.MISLABELLED)
        copied, five = tasks.of_variants(banks.COPIED), tasks.ways == 5
        cases = {
            "Shuffled labels, 5 ways": shuffled & five & self.means,
            "Shuffled labels, 20 ways": shuffled & (tasks.ways == 20) & self.means,
            "Shuffled labels, other classifiers": shuffled & ~self.means,
            "Up to 3 % wrong labels, real classes moved apart": wrong & tasks.real & self.means,
            "The same, simulated classes": wrong & ~tasks.real & self.means,
            "The same, other classifiers": wrong & ~self.means,
            "Each shot three times with 2 % noise": copied & self.means,
            "The same, other classifiers ": copied & ~self.means,
        }
        rows = [
            [
                name.strip(),
                *(percent(self.covered[chosen & (tasks.shots == k)], 20) for k in SHOTS[1:]),
                percent(self.near_chance[chosen]),
                percent(tasks.rows["copies"][chosen] > 0),
            ]
            for name, chosen in {**cases, "Real banks": self.plain & five & self.means}.items()
        ]
        header = ["Covered", *map(shots_name, SHOTS[1:]), "Near chance", "Copies found"]
        return table("Hard cases", header, rows)

    def details(self) -> str:
        """Classes and the learning curve."""
        tasks, known, rows = self.tasks, self.known, []
        for name, own in (("`ncm`", self.means), ("Others", ~self.means)):
            for k in (*FEW_SHOTS, UNEVEN):
                at = np.flatnonzero(
                    self.plain & own & (tasks.ways == 5) & (tasks.shots == k) & tasks.scored
                )
                classes, owner = tasks.class_rows(at)
                low, high, _ = self.interval(
                    at[owner], known.per_class[classes], known.class_widths[classes], classes=5
                )
                row = [
                    name,
                    k or "Uneven",
                    percent(inside(low, tasks.class_truth[classes], high)),
                    percent(high - low),
                ]
                task, step = np.nonzero(np.isfinite(tasks.later[at]))
                later, curve = (values[at[task], step] for values in (tasks.later, known.curve))
                low, high, _ = self.interval(at[task], curve, known.curve_widths[at[task], step])
                errors = [
                    percent(abs(guess - later)) for guess in (curve, known.accuracy[at[task]])
                ]
                rows.append([*row, *errors, percent(inside(low, later, high)), percent(high - low)])
        header = [
            "Classifier",
            "Shots",
            "Class: covered",
            "Width",
            "Curve: error",
            "Of no change",
            "Covered",
            "Width",
        ]
        return table("Classes and the learning curve", header, rows)

    def targets(self) -> str:
        """How often a target of 50 to 95 % is met, by the probability that was given."""
        tasks, known, rng, rows = self.tasks, self.known, np.random.default_rng(0), []
        edges = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
        for name, own in (("`ncm`", self.means), ("Others", ~self.means)):
            at = np.flatnonzero(self.plain & own & tasks.scored)
            task, step = np.nonzero(np.isfinite(tasks.later[at]))
            ahead = at[task], step
            for when, chosen, accuracy, widths, truth in (
                ("now", at, known.accuracy[at], known.widths[at], tasks.truth[at]),
                (
                    "with more shots",
                    at[task],
                    known.curve[ahead],
                    known.curve_widths[ahead],
                    tasks.later[ahead],
                ),
            ):
                target = rng.uniform(0.5, 0.95, len(chosen))
                given = self.interval(chosen, accuracy, widths, target)[2]
                bins = [np.digitize(given, edges[1:-1]) == b for b in range(len(edges) - 1)]
                rows.append(
                    [
                        f"{name}, {when}",
                        *(f"{percent(given[b])}: {percent(truth[b] >= target[b])}" for b in bins),
                    ]
                )
        header = ["Given: met", *(f"To {100 * edge:.0f} %" for edge in edges[1:])]
        return table("Targets", header, rows)

    def recommendation(self) -> str:
        """Mean true accuracy when following the forecasts, and when always choosing one."""
        tasks, rows = self.tasks, []
        for name, shape in (
            ("2 to 10", self.few),
            ("Uneven", (tasks.ways == 5) & (tasks.shots == UNEVEN)),
        ):
            # Each episode lists its classifiers in one order, so the rows below line up.
            complete = np.zeros(len(tasks.truth), bool)
            complete[tasks.means_task[~self.means]] = True
            chosen = self.plain & shape & complete[tasks.means_task]
            at = np.array(
                [np.flatnonzero(chosen & (tasks.classifier == c)) for c in range(len(CLASSIFIERS))]
            )
            truth, columns = tasks.truth[at], np.arange(at.shape[1])
            # The last classifier, soft-kmeans, needs a batch of queries, which some users lack.
            for count, among in ((len(at), "all"), (len(at) - 1, "all but `soft-kmeans`")):
                guides = (self.known.accuracy, tasks.rows["rivals"][:, 0], tasks.truth)
                picks = (np.nan_to_num(guide[at[:count]]).argmax(axis=0) for guide in guides)
                followed = [percent(truth[pick, columns]) for pick in picks]
                fixed = truth[:count].mean(axis=1).argmax()
                always = [f"{percent(truth[fixed])} (`{CLASSIFIERS[fixed]}`)", percent(truth[0])]
                rows.append([name, among, *followed, *always])
        header = ["Shots", "Among", "Recommended", "Best by `loo`", "Best in truth"]
        header += ["Best single choice", "`ncm`"]
        return table("Choosing a classifier", header, rows)

    def comparisons(self) -> str:
        tasks, pairs, rows = self.tasks, Pairs(self.library, self.tasks, self.known), []
        low, high, probability = pairs.left_out(tasks.fold)
        claimed = (probability >= self.library.distinct_level) | (low > 0)
        first, gap = pairs.first, abs(pairs.truth)
        # Release 1.0.0 asked that the second forecast lie below the first one's interval.
        unpaired = self.known.accuracy[pairs.second] < self.low[first]
        groups = {
            "Classifiers": self.plain[first],
            "Real encoders": tasks.of_variants(banks.REAL_ENCODERS)[first],
            "Altered features": tasks.of_variants(banks.ENCODERS)[first],
        }
        for name, group in groups.items():
            for ways, k in ((5, 2), (5, 5), (5, 10), (10, 5), (10, 10), (20, 5)):
                chosen = group & (tasks.ways[first] == ways) & (tasks.shots[first] == k)
                wide, close = chosen & (abs(gap - 0.077) < 0.02), chosen & (gap < 0.01)
                found = [
                    percent((told & (pairs.truth > 0))[wide], 20) for told in (claimed, unpaired)
                ]
                wrong = percent((claimed & (pairs.truth <= 0))[chosen])
                covered = percent(inside(low, pairs.truth, high)[chosen])
                rows.append([name, ways, k, covered, *found, wrong, percent(claimed[close], 20)])
        header = [
            "Pairs of",
            "Ways",
            "Shots",
            "Covered",
            "Gap of 6 to 10 found",
            "Unpaired",
            "Wrong claims",
            "Claims at a gap under 1",
        ]
        return table("Telling two apart", header, rows)

    def imbalance(self) -> str:
        tasks = self.tasks
        chosen = self.plain & (tasks.shots == UNEVEN)
        plain, balanced = (
            chosen & (tasks.classifier == NAMES.index(n)) for n in ("logistic", "logistic-balanced")
        )
        loss = tasks.truth[balanced] - tasks.truth[plain]
        warned = tasks.rows["imbalance"][plain] >= self.library.imbalance_level
        bins = [np.digitize(loss, [0.02, 0.05, 0.1]) == b for b in range(4)]
        header = ["Points that `logistic` loses", "Under 2", "2 to 5", "5 to 10", "More"]
        return table("Uneven shots", header, [["Warned", *(percent(warned[b]) for b in bins)]])

    def suspects(self) -> str:
        tasks, rows = self.tasks, []
        probability = Suspects(self.library, tasks).left_out()
        flagged = probability >= self.library.suspect_level
        count = len(tasks.truth)
        flags, found = (
            np.bincount(tasks.suspect_task, flagged * w, count) for w in (1, tasks.suspect_wrong)
        )
        for k in (3, 5, 10, 20):
            shape = self.means & (tasks.ways == 5) & (tasks.shots == k)
            noisy = shape & tasks.of_variants("noisy")
            listed = flagged & noisy[tasks.suspect_task]
            recall = f"{100 * found[noisy].sum() / tasks.wrong_labels[noisy].sum():.1f}"
            right = [percent(values[listed], 10) for values in (probability, tasks.suspect_wrong)]
            rows.append([k, percent(flags[shape & self.plain] > 0), recall, *right])
        header = [
            "Shots",
            "Clean tasks with a suspect",
            "Wrong labels found",
            "Mean probability given",
            "Truly wrong",
        ]
        return table("Suspect shots", header, rows)

    def calibrated(self) -> str:
        tasks, rows = self.tasks, []
        known, constant, db = calibrate_halves(self.library, tasks, self.known)
        report = Report(self.library, tasks, known)
        for k in SHOTS[:6]:
            chosen = np.isfinite(constant) & (tasks.shots == k)
            rivals = (tasks.best_rival, tasks.mape(constant), tasks.mape(db))
            ratios = [report.over(rival, chosen) for rival in rivals]
            rows.append([k, percent(report.error[chosen]), *ratios, *report.interval_of(chosen)])
        header = [
            "Shots",
            "Error",
            "Over the best rival",
            "Over `constant`",
            "Over `db`",
            "Covered",
            "Width",
        ]
        return table("With a calibration", header, rows)


def all_tables(library: Library, tasks: Tasks, known: Predictions) -> str:
    report = Report(library, tasks, known)
    accuracy = [report.by_shots, report.by_classifier, report.by_data_set, report.by_ways]
    intervals = [report.hard_cases, report.details, report.targets, report.calibrated]
    advice = [report.recommendation, report.comparisons, report.imbalance, report.suspects]
    return "\n".join(make() for make in accuracy + intervals + advice)
