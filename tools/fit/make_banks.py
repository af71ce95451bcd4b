"""Make the banks that the shipped weights are fitted to, and check them against banks.json.

SOURCES is a folder with the files that banks.json lists under "source". Fashion-MNIST and WordNet
come from Debian's dataset-fashion-mnist and wordnet-base, and pretrained models by their names.
"""

from __future__ import annotations

import argparse
import hashlib
import importlib
import importlib.util
import json
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Labelled = tuple[Array, Array]

ROOT = Path(__file__).resolve().parents[2]
MANIFEST = Path(__file__).with_name("banks.json")
FASHION = "/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz"
WORDNET = "/usr/share/wordnet/data.noun"
CIFAR, CLINC = "raw/cifar100-images.npz", "raw/clinc150-texts.csv"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

# Each data set's fold, and the credit for its items and labels. Banks are scored with weights
# fitted to the other folds.
DATA_SETS = {
    "cifar": (0, "CIFAR-100, Krizhevsky"),
    "digits": (0, "UCI handwritten digits, Alpaydin and Kaynak"),
    "flowers": (0, "Oxford Flowers, Nilsback and Zisserman"),
    "m10": (0, "M10 paper titles, Lim and Buntine"),
    "stackoverflow": (0, "StackOverflow titles, Xu et al."),
    "caltech": (1, "Caltech-101, Fei-Fei, Fergus and Perona"),
    "clinc": (1, "CLINC150, Larson et al."),
    "coil": (1, "COIL-20, Nene, Nayar and Murase"),
    "dtd": (1, "Describable Textures, Cimpoi et al."),
    "eurosat": (1, "EuroSAT, Helber et al."),
    "fashion": (2, "Fashion-MNIST, Zalando Research"),
    "fewrel": (2, "FewRel, Han et al."),
    "hwu": (2, "HWU64 and Liu54, Liu, Eshghi, Swietojanski and Rieser"),
    "pets": (2, "Oxford Pets, Parkhi et al."),
    "wordnet": (2, "WordNet 3.0 noun glosses by lexicographer file, Princeton University"),
}


@dataclass(frozen=True)
class Recipe:
    """`make` takes the source's path, which is under SOURCES unless it is absolute."""

    source: str
    description: str
    make: Callable[[Path], Labelled]


def extraction_tool() -> Any:
    spec = importlib.util.spec_from_file_location("extract", ROOT / "python/fewcast/extract.py")
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def read_npz(path: Path) -> Labelled:
    with np.load(path) as file:
        return file["features"], file["labels"]


def read_tensors(path: Path) -> Labelled:
    torch = importlib.import_module("torch")
    labels_name = path.name.replace("_f.pt", "_l.pt").replace("_keys_", "_values_")
    features, labels = (
        torch.load(file, map_location="cpu").detach().float().numpy()
        for file in (path, path.with_name(labels_name))
    )
    return (features.T, labels.argmax(1)) if labels.ndim == 2 else (features, labels)


def read_digits(_: Path) -> Labelled:
    digits = importlib.import_module("sklearn.datasets").load_digits()
    return digits.data, digits.target


def read_items(path: Path, classes: int, per_class: int) -> Any:
    """A fixed random choice of classes with at least `per_class` items, and of their items."""
    extract = extraction_tool()
    if path == Path(WORDNET):
        lines = [line for line in path.read_text().splitlines() if not line.startswith(" ")]
        glosses = [line.partition("| ")[2].partition(";")[0].strip() for line in lines]
        items = extract.label_items("texts", glosses, [line.split()[1] for line in lines])
    else:
        items = extract.read_items(path)
    rng, labels = np.random.default_rng(0), np.array(items.labels)
    chosen = rng.permutation(np.flatnonzero(np.bincount(labels) >= per_class))[:classes]
    rows = [r for c in chosen for r in rng.permutation(np.flatnonzero(labels == c))[:per_class]]
    return extract.Items(items.kind, [items.inputs[r] for r in rows], labels[rows], [])


def encoded(source: str, classes: int, per_class: int, model: str, size: int = 0) -> Recipe:
    def make(path: Path) -> Labelled:
        extract, items = extraction_tool(), read_items(path, classes, per_class)
        return extract.embed(items, extract.load_encoder(items.kind, model, size)), items.labels

    return Recipe(source, f"{model} at {size} pixels" if size else model, make)


def pixels(source: str, classes: int, per_class: int) -> Recipe:
    def make(path: Path) -> Labelled:
        items = read_items(path, classes, per_class)
        images = np.array(items.inputs, np.float32) / 255
        half = images.shape[1] // 2
        blocks = images.reshape(len(images), half, 2, half, 2, -1).mean(axis=(2, 4))
        return blocks.reshape(len(images), -1), items.labels

    return Recipe(source, "pixels from 0 to 1, averaged over blocks of 2 x 2", make)


def tf_idf(source: str, classes: int, per_class: int) -> Recipe:
    def make(path: Path) -> Labelled:
        items = read_items(path, classes, per_class)
        text = importlib.import_module("sklearn.feature_extraction.text")
        return text.TfidfVectorizer(min_df=8).fit_transform(items.inputs).toarray(), items.labels

    return Recipe(source, "TF-IDF of the words in 8 texts or more", make)


def ready(source: str, description: str) -> Recipe:
    return Recipe(source, description, read_tensors if source.endswith(".pt") else read_npz)


CNN = "a small residual CNN trained on 64 CIFAR-100 classes"
CLIP = "CLIP features published in github.com/bunnieslala/IMAS"
RECIPES = {
    "caltech-resnet18": ready("banks/more/caltech101-resnet18.npz", "timm's ResNet-18, 128 pixels"),
    "cifar-cnnbase": ready("banks/cifar-base.npz", f"{CNN}, on those classes"),
    "cifar-cnntest": ready("banks/cifar-test.npz", f"{CNN}, on 20 others"),
    "cifar-cnnval": ready("banks/cifar-val.npz", f"{CNN}, on the remaining 16"),
    "clinc-spacy": ready("banks/clinc150.npz", "unit-length mean word vectors of en_core_web_lg"),
    "coil-pixels": ready("banks/more/coil20-pixels.npz", "32 x 32 pixels"),
    "digits-pixels": Recipe("sklearn.datasets.load_digits", "8 x 8 pixels", read_digits),
    "dtd-clip": ready("banks/clip/dtd_f.pt", CLIP),
    "eurosat-clip": ready("banks/clip/eurosat_keys_16shots.pt", CLIP),
    "fashion-cnn": ready("banks/fashion.npz", CNN),
    "fashion-resnet18": ready("examples/fashion-resnet18.npz", "the example bank"),
    "fewrel-minilm": ready("banks/more/fewrel-minilm.npz", MINILM),
    "flowers-clip": ready("banks/clip/oxford_flowers_f.pt", CLIP),
    "hwu-e5": ready("banks/more/liu54-e5.npz", "intfloat/e5-small-v2, on Liu54"),
    "hwu-minilm": ready("banks/more/hwu64-minilm.npz", f"{MINILM}, on HWU64"),
    "m10-minilm": ready("banks/more/m10-minilm.npz", MINILM),
    "pets-clip": ready("banks/clip/oxford_pets_f.pt", CLIP),
    "stackoverflow-minilm": ready("banks/more/stackoverflow-minilm.npz", MINILM),
    "fashion-pixels": pixels(FASHION, 10, 400),
    "clinc-tfidf": tf_idf(CLINC, 60, 150),
    "wordnet-minilm": encoded(WORDNET, 20, 250, MINILM),
    "clinc-minilm": encoded(CLINC, 100, 80, MINILM),
    "cifar-resnet18": encoded(CIFAR, 100, 100, "timm/resnet18.a1_in1k", 64),
    "clinc-distilbert": encoded(CLINC, 24, 100, "distilbert/distilbert-base-uncased"),
    "cifar-dinov2": encoded(CIFAR, 24, 100, "facebook/dinov2-small", 84),
    "fashion-dinov2": encoded(FASHION, 10, 150, "facebook/dinov2-small", 70),
}


def make_bank(name: str, sources: Path, path: Path) -> None:
    """Rows are grouped by class, in a fixed random order. Features keep their own origin."""
    recipe = RECIPES[name]
    folder = ROOT if recipe.source.startswith("examples/") else sources
    features, labels = recipe.make(folder / recipe.source)
    labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    order = np.random.default_rng(zlib.crc32(name.encode())).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    aside = path.with_suffix(".part")
    with aside.open("wb") as file:
        np.savez(file, features=features[order].astype(np.float16), labels=labels[order])
    aside.replace(path)


def describe(name: str, path: Path) -> dict[str, Any]:
    features, labels = read_npz(path)
    fold, credit = DATA_SETS[name.partition("-")[0]]
    return {
        "credit": credit,
        "source": RECIPES[name].source,
        "encoder": RECIPES[name].description,
        "fold": fold,
        "classes": int(labels.max()) + 1,
        "rows": len(labels),
        "dimensions": features.shape[1],
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, metavar="SOURCES")
    parser.add_argument("banks", type=Path, metavar="BANKS", help="banks already there are kept")
    parser.add_argument("--record", action="store_true", help="write banks.json anew")
    options = parser.parse_args()
    options.banks.mkdir(parents=True, exist_ok=True)
    recorded = {} if options.record else json.loads(MANIFEST.read_text())
    made = {}
    for name in RECIPES:
        path = options.banks / f"{name}.npz"
        if not path.exists():
            make_bank(name, options.sources, path)
        made[name] = describe(name, path)
        # A pretrained model's last digits depend on the processor, so this is no failure.
        differs = not options.record and made[name] != recorded.get(name)
        print(name, "differs from banks.json" if differs else "is ready", flush=True)
    if options.record:
        MANIFEST.write_text(json.dumps(made, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
