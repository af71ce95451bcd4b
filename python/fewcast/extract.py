"""Turn labelled images or texts into a bank of features with a pretrained model.

The file also runs alone, as ``python extract.py``, so it imports nothing from the package.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and __package__ in (None, ""):
    # Run as a script, this folder leads the search path and its modules would hide others.
    del sys.path[0]

import argparse
import csv
import gzip
import importlib
import io
import json
import math
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
DEFAULT_MODELS = {
    "images": "timm/resnet18.a1_in1k",
    "texts": "sentence-transformers/all-MiniLM-L6-v2",
}

Encoder = Callable[[Sequence[Any]], NDArray[Any]]


class ExtractError(Exception):
    """Bad input or a missing library. The message is meant for the user."""


@dataclass(frozen=True)
class Items:
    """Labelled inputs: texts, or images as paths or arrays. Labels index `class_names`."""

    kind: str
    inputs: list[Any]
    labels: list[int]
    class_names: list[str]


def require(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ExtractError(f"this needs {package} ({error}): pip install {package}") from error


def label_items(kind: str, inputs: Sequence[Any], labels: Sequence[str]) -> Items:
    """Number the classes in fewcast's order: as numbers if all are integers, else by bytes."""
    names = sorted(set(labels), key=os.fsencode)
    if all(re.fullmatch(r"[-+]?[0-9]+", name) for name in names):
        names.sort(key=int)
    number = {name: index for index, name in enumerate(names)}
    return Items(kind, list(inputs), [number[label] for label in labels], names)


def read_image_folder(folder: Path) -> Items:
    paths = []
    for subfolder in sorted(path for path in folder.iterdir() if path.is_dir()):
        paths += [
            path
            for path in sorted(subfolder.rglob("*"))
            if path.suffix.lower() in IMAGE_SUFFIXES
            and path.is_file()
            and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        ]
    if not paths:
        raise ExtractError(f"{folder}: no images in its subfolders; expected one subfolder a class")
    return label_items("images", paths, [path.relative_to(folder).parts[0] for path in paths])


def decode_text(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise ExtractError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from error


def find_column(path: Path, header: list[str], name: str, flag: str) -> int:
    folded = [cell.strip().casefold() for cell in header]
    if folded.count(name.casefold()) != 1:
        raise ExtractError(
            f"{path}: expected one column named {name!r} in {header}; choose one with {flag}"
        )
    return folded.index(name.casefold())


def read_text_table(path: Path, text_column: str, label_column: str) -> Items:
    content = decode_text(path)
    delimiter = max(",;\t", key=content.partition("\n")[0].count)
    csv.field_size_limit(max(len(content), csv.field_size_limit()))
    reader = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, strict=True)
    texts, labels = [], []
    try:
        header = next(reader, [])
        text_at = find_column(path, header, text_column, "--text-column")
        label_at = find_column(path, header, label_column, "--label-column")
        for row in filter(any, reader):
            if len(row) != len(header):
                raise csv.Error(f"{len(row)} fields where the header has {len(header)}")
            if not row[label_at].strip():
                raise csv.Error("the label is empty")
            texts.append(row[text_at])
            labels.append(row[label_at].strip())
    except csv.Error as error:
        raise ExtractError(f"{path}, line {reader.line_num}: {error}") from error
    return label_items("texts", texts, labels)


def read_idx_array(path: Path) -> NDArray[np.uint8]:
    data = path.read_bytes()
    if data[:2] == b"\x1f\x8b":
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise ExtractError(f"{path}: damaged gzip file ({error})") from error
    if len(data) < 4 or data[:3] != b"\0\0\x08":
        raise ExtractError(f"{path}: not a folder, .csv, .tsv, .npz or IDX file of bytes")
    start = 4 + 4 * data[3]
    shape = [int.from_bytes(data[at : at + 4], "big") for at in range(4, start, 4)]
    if len(data) != start + math.prod(shape):
        raise ExtractError(f"{path}: {len(data)} bytes do not match its header's shape {shape}")
    return np.frombuffer(data, np.uint8, offset=start).reshape(shape)


def as_strings(values: NDArray[Any]) -> list[str]:
    return [v.decode() if isinstance(v, bytes) else str(v) for v in values.ravel().tolist()]


def array_items(path: Path, images: NDArray[Any], labels: NDArray[Any]) -> Items:
    if images.ndim == 4 and images.shape[3] not in (1, 3, 4) and images.shape[1] in (1, 3, 4):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    if images.dtype != np.uint8 or images.shape[3:] not in ((), (3,), (4,)) or images.ndim < 3:
        raise ExtractError(
            f"{path}: images are {images.dtype} of shape {images.shape}; "
            "expected uint8 of shape (rows, height, width[, channels])"
        )
    if labels.size != len(images):
        raise ExtractError(f"{path}: {len(images)} images but {labels.size} labels")
    return label_items("images", list(images), as_strings(labels))


def read_idx(path: Path, labels: Path | None) -> Items:
    images = read_idx_array(path)
    labels = labels or path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    if labels == path or not labels.exists():
        raise ExtractError(f"{path}: its labels were not found; name their file with --labels")
    return array_items(path, images, read_idx_array(labels))


def name_classes(items: Items, names: Sequence[str]) -> Items:
    """Give integer label i the name `names[i]`."""
    for label in items.class_names:
        if not label.isdecimal() or int(label) >= len(names):
            raise ExtractError(f"label {label!r} is not an index into the {len(names)} class names")
    chosen = [names[int(label)] for label in items.class_names]
    return Items(items.kind, items.inputs, items.labels, chosen)


def read_image_archive(path: Path) -> Items:
    if not zipfile.is_zipfile(path):
        raise ExtractError(f"{path}: not a whole .npz archive")
    try:
        with np.load(path) as archive:
            if not {"images", "labels"} <= set(archive):
                raise ExtractError(f"{path}: expected images and labels, found {list(archive)}")
            labels = archive["labels"]
            items = array_items(path, archive["images"], labels)
            if "class_names" in archive and labels.dtype.kind in "iu":
                return name_classes(items, as_strings(archive["class_names"]))
            return items
    except (ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ExtractError(f"{path}: {error}") from error


def read_items(
    source: Path, labels: Path | None = None, text_column: str = "text", label_column: str = "label"
) -> Items:
    """Read a folder of images, a table of texts, an .npz of images or an IDX file."""
    if not source.exists():
        raise ExtractError(f"{source}: no such file or folder")
    suffix = source.suffix.lower()
    if labels and (source.is_dir() or suffix in (".csv", ".tsv", ".npz")):
        raise ExtractError(f"{source} holds its own labels; --labels is for IDX files")
    if source.is_dir():
        items = read_image_folder(source)
    elif suffix in (".csv", ".tsv"):
        items = read_text_table(source, text_column, label_column)
    elif suffix == ".npz":
        items = read_image_archive(source)
    else:
        items = read_idx(source, labels)
    if not items.inputs:
        raise ExtractError(f"{source}: no rows")
    return items


def keep_first(items: Items, per_class: int) -> Items:
    """Keep the first `per_class` items of each class, in their order."""
    seen: Counter[int] = Counter()
    inputs, labels = [], []
    for item, label in zip(items.inputs, items.labels):
        seen[label] += 1
        if seen[label] <= per_class:
            inputs.append(item)
            labels.append(label)
    return Items(items.kind, inputs, labels, items.class_names)


def open_image(item: Path | NDArray[np.uint8]) -> Any:
    """The item as an upright 8-bit RGB picture, on white where it was transparent."""
    pil = require("PIL.Image", "pillow")
    if isinstance(item, Path):
        try:
            with pil.open(item) as file:
                image = require("PIL.ImageOps", "pillow").exif_transpose(file)
                image.load()
        except (OSError, ValueError, pil.DecompressionBombError) as error:
            raise ExtractError(f"{item}: not a readable image ({error})") from error
    else:
        image = pil.fromarray(item)
    if image.mode == "F":
        raise ExtractError(f"{item}: floating-point pixels have no set range; save 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow's own conversion would clip 16 bits at 255.
        image = pil.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    white = pil.new("RGBA", image.size, "white")
    return pil.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def timm_encoder(name: str, size: int | None, device: str) -> Encoder:
    torch, timm = require("torch", "torch"), require("timm", "timm")
    address = f"local-dir:{name}" if Path(name).is_dir() else name
    address = f"hf-hub:{name}" if "/" in address and ":" not in address else address
    model = timm.create_model(address, pretrained=True)
    model.reset_classifier(0)
    config = timm.data.resolve_model_data_config(model)
    if size:
        config.update(input_size=(3, size, size), crop_pct=1.0)
        if hasattr(model, "set_input_size"):
            model.set_input_size(img_size=(size, size))
    transform = timm.data.create_transform(**config)
    model.eval().to(device, memory_format=torch.channels_last)

    def encode(batch: Sequence[Any]) -> NDArray[Any]:
        pixels = torch.stack([transform(open_image(item)) for item in batch])
        with torch.inference_mode():
            output = model(pixels.to(device, memory_format=torch.channels_last))
        return np.asarray(output.float().cpu())

    return encode


def pooled_output(output: Any) -> Any:
    """One vector an image: the class token of a transformer, the pooled map of a CNN."""
    if not hasattr(output, "last_hidden_state"):
        return output
    # A checkpoint saved with a classifier often has no pooler weights, so they would be random.
    hidden = output.last_hidden_state
    return hidden[:, 0] if hidden.ndim == 3 else output.pooler_output.flatten(1)


def transformers_encoder(name: str, size: int | None, device: str) -> Encoder:
    torch, transformers = require("torch", "torch"), require("transformers", "transformers")
    model = transformers.AutoModel.from_pretrained(name).eval().to(device)
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    joint = hasattr(model, "get_image_features")  # CLIP and its kin also hold a text tower.
    resize = {"do_resize": False, "do_center_crop": False} if size else {}
    stretch = size and (joint or model.config.model_type in ("vit", "deit", "vit_mae"))
    options = {"interpolate_pos_encoding": True} if stretch else {}

    def encode(batch: Sequence[Any]) -> NDArray[Any]:
        images = [open_image(item) for item in batch]
        if size:
            images = [require("PIL.ImageOps", "pillow").fit(im, (size, size)) for im in images]
        pixels = processor(images=images, return_tensors="pt", **resize)["pixel_values"].to(device)
        with torch.inference_mode():
            if joint:
                output = model.get_image_features(pixel_values=pixels, **options)
                vectors = getattr(output, "pooler_output", output)
            elif "swin" in model.config.model_type:  # Its tokens include no class token.
                vectors = model(pixel_values=pixels).pooler_output
            else:
                vectors = pooled_output(model(pixel_values=pixels, **options))
        return np.asarray(vectors.float().cpu())

    return encode


def text_encoder(name: str, device: str) -> Encoder:
    library = require("sentence_transformers", "sentence-transformers")
    model = library.SentenceTransformer(name, device=device)

    def encode(batch: Sequence[Any]) -> NDArray[Any]:
        return np.asarray(model.encode(list(batch), batch_size=len(batch), show_progress_bar=False))

    return encode


def is_timm_model(name: str) -> bool:
    config = Path(name) / "config.json"
    if config.is_file():
        return "architecture" in json.loads(config.read_text(encoding="utf-8"))
    return name.startswith(("timm/", "hf-hub:")) or "/" not in name


def load_encoder(kind: str, name: str, size: int | None = None, device: str = "cpu") -> Encoder:
    """A function from a batch of items to their features, for a model's name or folder."""
    try:
        if kind == "texts":
            return text_encoder(name, device)
        return (timm_encoder if is_timm_model(name) else transformers_encoder)(name, size, device)
    except ExtractError:
        raise
    except Exception as error:  # The libraries and their HTTP clients share no narrower base.
        raise ExtractError(f"cannot load {name!r} as a model of {kind}: {error}") from error


def embed(
    items: Items, encode: Encoder, batch: int = 64, progress: Callable[[int], None] | None = None
) -> NDArray[np.float32]:
    """Features of the items, in their order."""
    order = np.arange(len(items.inputs))
    if items.kind == "texts":  # Batches of like lengths waste the least on padding.
        order = np.argsort([len(text) for text in items.inputs], kind="stable")
    parts = []
    for start in range(0, len(order), batch):
        parts.append(encode([items.inputs[row] for row in order[start : start + batch]]))
        if progress:
            progress(start + len(parts[-1]))
    features: NDArray[np.float32] = np.concatenate(parts).astype(np.float32)[np.argsort(order)]
    return features


def write_bank(path: Path, items: Items, features: NDArray[Any], dtype: str = "float32") -> None:
    """Write the bank aside and rename it, so that a failure leaves an older file whole."""
    with np.errstate(over="ignore"):
        stored = features.astype(dtype)
    bad = np.flatnonzero(~np.isfinite(stored).all(axis=1))
    if bad.size:
        raise ExtractError(f"the features of row {bad[0]} are not finite in {dtype}")
    arrays: dict[str, Any] = {
        "features": stored,
        "labels": np.array(items.labels, np.int32),
        "class_names": np.array(items.class_names),
        "format_version": np.int32(1),
    }
    if isinstance(items.inputs[0], Path):
        arrays["files"] = np.array([str(file) for file in items.inputs])
    aside = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with aside.open("wb") as file:
            np.savez_compressed(file, **arrays)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def check_output(output: Path, source: Path, force: bool) -> None:
    if output.suffix != ".npz" or output.is_dir():
        raise ExtractError(f"{output}: the output must be a file whose name ends in .npz")
    if output.exists() and output.samefile(source):
        raise ExtractError(f"{output} is the input; choose another output")
    if output.exists() and not force:
        raise ExtractError(f"{output} exists; --force replaces it")
    if not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
        raise ExtractError(f"{output.parent} is not a folder that can be written")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Embed labelled images or texts into a bank.")
    add = parser.add_argument
    add("source", type=Path, help="folder with a subfolder a class, .csv, .tsv, .npz or IDX file")
    add("--output", type=Path, required=True, help="the .npz bank to write")
    add("--model", help=f"name or folder (default: {' or '.join(DEFAULT_MODELS.values())})")
    add("--labels", type=Path, help="IDX labels (default: found beside the images)")
    add("--class-names", help="comma-separated names for the integer labels 0, 1, ...")
    add("--text-column", default="text", help="default: text")
    add("--label-column", default="label", help="default: label")
    add("--per-class", type=positive, help="keep only the first rows of each class")
    add("--size", type=positive, help="side of the images in pixels (default: the model's)")
    add("--batch", type=positive, default=64, help="items a step (default: 64)")
    add("--device", default="cpu", help="a PyTorch device such as cuda (default: cpu)")
    add("--dtype", choices=("float32", "float16"), default="float32", help="default: float32")
    add("--force", action="store_true", help="replace an existing output")
    return parser.parse_args(argv)


def run(options: argparse.Namespace) -> None:
    items = read_items(options.source, options.labels, options.text_column, options.label_column)
    check_output(options.output, options.source, options.force)
    if options.class_names:
        items = name_classes(items, options.class_names.split(","))
    if options.per_class:
        items = keep_first(items, options.per_class)
    model = options.model or DEFAULT_MODELS[items.kind]
    encode = load_encoder(items.kind, model, options.size, options.device)
    total = len(items.inputs)

    def progress(done: int) -> None:
        print(f"\r{done} of {total}", end="\n" if done == total else "", file=sys.stderr)

    features = embed(items, encode, options.batch, progress if sys.stderr.isatty() else None)
    write_bank(options.output, items, features, options.dtype)
    classes = len(items.class_names)
    print(f"{options.output}: {total} rows, {features.shape[1]} dimensions, {classes} classes")


def main(argv: Sequence[str] | None = None) -> int:
    try:
        run(parse_arguments(argv))
    except (ExtractError, OSError) as error:
        print(f"fewcast extract: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
