import torch

from rulefuse.inference.features import Sentence
from rulefuse.training.data.corpus import Sample
from rulefuse.training.learner import sample_loss
from rulefuse.training.networks.intents import LightNetwork


def test_a_margin_asks_that_much_more_lead_of_the_right_label_and_of_none():
    samples = [Sample(Sentence(["a"]), (0,)), Sample(Sentence(["b"]), ())]
    leads = torch.tensor([[1.0, 0, 0], [0, 0, 1]])
    assert sample_loss(5 * leads, samples, 3) == sample_loss(2 * leads, samples, 0)


def test_the_means_of_examples_move_the_scores_and_not_the_familiarity():
    torch.manual_seed(0)
    network, vectors = LightNetwork(8, 1.0, 3).eval(), torch.randn(4, 5, 8)
    network.centres.data = torch.randn(3, 8)
    logits, familiarity, _ = network(vectors)
    network.means = torch.eye(3, 8)
    moved, same, _ = network(vectors)
    assert not torch.allclose(logits, moved, atol=0.1)
    assert torch.allclose(familiarity, same, atol=1e-5)
