"""Moore's partition refinement, on rows that are stored as differences from a base.

Two rows must be compared without writing them out. A row's fingerprint is the sum, over classes, of a
random number for the class times one for the target's block: linear, so it is its base's plus a correction.
Different rows share a fingerprint with a chance of 2^-61. Each round is linear in the stored size.
"""

import random
from collections.abc import Hashable
from operator import mul

from rulefuse.patterns import bounds
from rulefuse.patterns.automata.dfa import Branch, Dfa, Row
from rulefuse.patterns.bounds import Work

_rng = random.Random(0)
_BLOCK_KEYS = [_rng.getrandbits(62) for _ in range(bounds.STATES)]


def minimise(dfa: Dfa, work: Work) -> Dfa:
    rng = random.Random(1)
    weights = [rng.getrandbits(62) for _ in dfa.bases[0]] if dfa.bases else []
    cells = len(dfa.bases) * len(weights) // 4 + sum(len(row.own) + 1 for row in dfa.rows)
    blocks, count = [int(accepting) for accepting in dfa.accepting], 0
    while True:
        work.spend((cells + 3 * len(dfa.branches) + len(blocks)) // 3)
        keys = [_BLOCK_KEYS[block] for block in blocks]
        rows, branches = _fingerprints(dfa, weights, keys)
        numbers: dict[Hashable, int] = {}
        total = sum(weights)
        signatures = (
            (key, total * key if entry is None else rows[entry] if entry >= 0 else branches[~entry])
            for key, entry in zip(keys, dfa.entries, strict=True)
        )
        blocks = [numbers.setdefault(signature, len(numbers)) for signature in signatures]
        if len(numbers) == count:
            stuck = [outcome == total * key for key, outcome in numbers]  # type: ignore[misc,has-type]
            return _quotient(dfa, blocks, stuck, rows, branches)
        count = len(numbers)


def _fingerprints(dfa: Dfa, weights: list[int], keys: list[int]) -> tuple[list[int], list[int]]:
    """Of each row and each branch. A branch whose children are all alike takes theirs."""
    bases = [sum(map(mul, weights, map(keys.__getitem__, base))) for base in dfa.bases]
    rows = []
    for base, own in dfa.rows:
        fingerprint, cells = bases[base], dfa.bases[base]
        for symbol, target in own.items():
            fingerprint += weights[symbol] * (keys[target] - keys[cells[symbol]])
        rows.append(fingerprint)
    branches: list[int] = []
    known: dict[Hashable, int] = {}
    for listed, children in dfa.branches:
        parts = [rows[child] if child >= 0 else branches[~child] for child in children]
        branches.append(parts[0] if len(set(parts)) == 1 else known.setdefault((listed, *parts), ~len(known)))
    return rows, branches


def _quotient(dfa: Dfa, blocks: list[int], stuck: list[bool], rows: list[int], branches: list[int]) -> Dfa:
    small = Dfa()
    copies: dict[int, int] = {}
    bases: dict[int, int] = {}

    def copy(entry: int) -> int:
        fingerprint = rows[entry] if entry >= 0 else branches[~entry]
        if fingerprint in copies:
            return copies[fingerprint]
        if entry >= 0:
            base, own = dfa.rows[entry]
            if base not in bases:
                bases[base] = len(small.bases)
                small.bases.append([blocks[target] for target in dfa.bases[base]])
            small.rows.append(Row(bases[base], {symbol: blocks[target] for symbol, target in own.items()}))
            return copies.setdefault(fingerprint, len(small.rows) - 1)
        listed, children = dfa.branches[~entry]
        children = [copy(child) for child in children]
        if len(set(children)) == 1:
            return children[0]
        small.branches.append(Branch(listed, children))
        return copies.setdefault(fingerprint, -len(small.branches))

    for block, accepting, entry in zip(blocks, dfa.accepting, dfa.entries, strict=True):
        if block == len(small.entries):
            small.accepting.append(accepting)
            small.entries.append(None if entry is None or stuck[block] else copy(entry))
    return small
