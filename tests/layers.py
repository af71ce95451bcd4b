#!/usr/bin/env python3
"""Checks the rules of docs/architecture.md: tests/layers.py [SOURCE_FOLDER].

A folder includes only itself and those before it, no modules (x.c with x.h) include each other in
a circle, and no struct or union tag is defined twice. Prints what breaks them.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

FOLDERS = (
    *("base", "kernels", "numerics", "data", "classify", "estimate", "study", "job", "io"),
    *("result", "sweep", "predict", "report", "api", "mpi", "cli"),
)
PUBLIC = "fewcast/"
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.M)
TAG = re.compile(r"\b(?:struct|union)\s+(\w+)\s*\{")

Sources = dict[str, str]  # each file's text, by its path from the source folder


def includes(text: str) -> list[str]:
    return [name for name in INCLUDE.findall(text) if not name.startswith(PUBLIC)]


def order_faults(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        folder = path.split("/")[0]
        if folder not in FOLDERS:
            yield f"{path} is in none of the known folders"
            continue
        for name in includes(text):
            if name not in sources:
                yield f"{path} includes {name}, which is not a path from the source folder"
            elif name.split("/")[0] in FOLDERS[FOLDERS.index(folder) + 1 :]:
                yield f"{path} includes {name}, of a later folder"


def circle_faults(sources: Sources) -> Iterator[str]:
    """One circle for each include that leads back to a module being visited."""
    uses: dict[str, set[str]] = defaultdict(set)
    for path, text in sources.items():
        uses[path[:-2]] |= {name[:-2] for name in includes(text)} - {path[:-2]}
    done = set()

    def visit(module: str, chain: list[str]) -> Iterator[str]:
        if module in chain:
            yield "circle: " + " -> ".join([*chain[chain.index(module) :], module])
        elif module not in done:
            for used in sorted(uses[module]):
                yield from visit(used, [*chain, module])
            done.add(module)

    for module in sorted(uses):
        yield from visit(module, [])


def tag_faults(sources: Sources) -> Iterator[str]:
    places = defaultdict(list)
    for path, text in sources.items():
        for tag in set(TAG.findall(COMMENT_OR_STRING.sub(" ", text))):
            places[tag].append(path)
    for tag, paths in sorted(places.items()):
        if len(paths) > 1:
            yield f"struct {tag} is defined in {' and '.join(paths)}"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else "src")
    paths = sorted(root.rglob("*.[ch]"))
    sources = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in paths}
    faults = [*order_faults(sources), *circle_faults(sources), *tag_faults(sources)]
    if not sources:
        faults.append(f"{root} has no C files")
    print("\n".join(faults) or f"{len(sources)} files keep the rules")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
