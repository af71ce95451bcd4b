"""The jobs behind the shards and journals in tests/fixtures/format-1, and format 1's journal."""

import struct
from typing import NamedTuple

from pins import FORMAT_1, PINNED

# Release 1.0.0 sizes blocks by a cost that grows with --draws, though two ways need no draws. That
# cuts these small, quick jobs into several blocks.
COMMON = ["--bank", FORMAT_1 / "bank.nc", "--estimators=fewcast,paper,loo"]
SHARDED = [*COMMON, "--ways=2", "--shots=2:4", "--episodes=30", "--draws=5e7"]
JOURNALS = {
    "episodes": [
        *COMMON,
        *("--bank", PINNED / "many.nc", "--preprocess=center,l2"),
        *("--sampler=uneven", "--ways=2,3", "--shots=2,3", "--episodes=70", "--draws=4e6"),
    ],
    "steps": [*COMMON, "--ways=2", "--shots=2:5", "--episodes=3", "--draws=1e10"],
    "shard": [*SHARDED, "--shard=1/2"],
}

FILE_HEAD = struct.Struct("=16sIIQ")
ENTRY_HEAD = struct.Struct("=4I3Q56x")


class Entry(NamedTuple):
    tasks: tuple  # indexes (bank, ways, shots)
    episodes: range
    data: bytes


def split_journal(data):
    """The header's bytes, and the entries. The first entry only marks the start of the run."""
    offset = FILE_HEAD.size + FILE_HEAD.unpack_from(data)[2]
    header, entries = data[:offset], []
    while offset < len(data):
        bank, ways, step, steps, first, episodes, size = ENTRY_HEAD.unpack_from(data, offset)
        end = offset + ENTRY_HEAD.size + size
        tasks = (bank, ways, slice(step, step + steps))
        entries.append(Entry(tasks, range(first, first + episodes), data[offset:end]))
        offset = end
    return header, entries


def journal_path(name, seed=0):
    return FORMAT_1 / f"{name}-seed-{seed}.nc.journal"
