from itertools import combinations

import torch
from torch.nn.functional import one_hot

from rulefuse.sequences.relations import DrN, dr_p, flat_dr_p

KNOWN, CONTEXT = 4, 5


def random_ids(highest):
    return torch.randint(1, highest + 1, (40, CONTEXT), generator=torch.Generator().manual_seed(0))


def test_dr_p_is_the_papers_sum_of_absolute_differences_flipped():
    ids = random_ids(KNOWN + 2)
    tokens, units = one_hot(ids), dr_p(ids, CONTEXT)
    for i, j in combinations(range(CONTEXT), 2):
        assert torch.equal(2 - units[:, j, j - i - 1], (tokens[:, i] - tokens[:, j]).abs().sum(1).float())


def test_dr_n_is_a_linear_layer_over_the_papers_absolute_differences():
    ids, layer = random_ids(KNOWN), DrN(KNOWN, CONTEXT, width=3)
    tokens, weights = one_hot(ids, KNOWN + 2).float(), layer.weights.weight.view(CONTEXT - 1, KNOWN + 2, 3)
    expected = torch.zeros(len(ids), CONTEXT, 3)
    for i, j in combinations(range(CONTEXT), 2):
        expected[:, j] += (tokens[:, i] - tokens[:, j]).abs() @ weights[j - i - 1]
    torch.testing.assert_close(layer(ids), expected)


def test_padding_equals_nothing():
    pairs, present = flat_dr_p(torch.tensor([[0, 0, 3, 3]]), 4)[0].split([6, 4])
    assert pairs.tolist() == [0, 0, 0, 2, 0, 0]
    assert present.tolist() == [0, 0, 1, 1]
