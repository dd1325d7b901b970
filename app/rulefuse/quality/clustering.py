"""Average-linkage clustering by the nearest-neighbour chain: exact, in O(n²) time and memory."""

import numpy as np

from rulefuse.inference.model.arrays import Floats


def cluster(similarity: Floats, least: float) -> list[list[int]]:
    """Joins clusters while their members' mean similarity reaches `least`. Overwrites the matrix."""
    members = {i: [i] for i in range(len(similarity))}
    np.fill_diagonal(similarity, -np.inf)
    finished: list[list[int]] = []
    chain: list[int] = []
    closed = np.zeros(len(similarity), np.float32)
    while members:
        chain = chain or [next(iter(members))]
        last = chain[-1]
        row = similarity[last] + closed
        nearest = int(row.argmax())
        if row[nearest] < least:
            # A mean is never above its largest term, so no later cluster comes nearer.
            finished.append(members.pop(chain.pop()))
            closed[last] = -np.inf
        elif len(chain) > 1 and row[chain[-2]] >= row[nearest]:
            other = chain[-2]
            del chain[-2:]
            share = len(members[last]) / (len(members[last]) + len(members[other]))
            joined = share * similarity[last] + (1 - share) * similarity[other]
            similarity[other], similarity[:, other] = joined, joined
            members[other] += members.pop(last)
            closed[last] = -np.inf
        else:
            chain.append(nearest)
    return finished
