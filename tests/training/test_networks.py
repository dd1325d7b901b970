import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from rulefuse.inference.model.arrays import unit
from rulefuse.inference.model.features import Sentence
from rulefuse.inference.model.head import Head
from rulefuse.training.data.corpus import Sample
from rulefuse.training.head import scope_bias
from rulefuse.training.learner import sample_loss
from rulefuse.training.networks.intents import UNRELATED, EncoderNetwork
from rulefuse.training.networks.pretrained import load_pretrained
from rulefuse.training.recipes import load_recipe


def test_a_margin_asks_that_much_more_lead_of_the_right_label_and_of_none():
    samples = [Sample(Sentence(["a"]), (0,)), Sample(Sentence(["b"]), ())]
    leads = torch.tensor([[1.0, 0, 0], [0, 0, 1]])
    assert sample_loss(5 * leads, samples, 3) == sample_loss(2 * leads, samples, 0)


def odds(labels, cohesion=0.5):
    """Of centres along the first axes. The first has a second example, along the last axis."""
    axes, scope = np.eye(8, dtype=np.float32), load_recipe("default").scope
    weights = np.array([scope.centre, scope.example, scope.others, scope_bias(scope, labels, cohesion, 0)])
    first = np.zeros(2, int)
    head = Head(8, axes[:, :labels], 9 * axes[0, :labels], axes[:labels], weights, axes[[0, 7]], first, first)
    return lambda *vector: -head.scores(unit(np.array([vector], np.float32)))[0, -1]


def test_a_message_is_likelier_in_scope_near_an_example_and_less_so_near_the_other_intents():
    near_example, plain, near_others = (odds(3)(1.0, *1.5 * np.eye(7)[i]) for i in (6, 4, 0))
    assert near_example > plain > near_others


def test_a_project_with_closer_examples_asks_more_of_a_message():
    message = (1.0, 0, 0, 0, 1, 0, 0, 0)
    assert odds(1, 0.3)(*message) > odds(1, 0.65)(*message) + 1


@pytest.mark.parametrize(("shared", "expected"), [(0.0, 0.0), (0.8, UNRELATED)])
def test_an_encoder_whose_sentences_all_look_alike_is_brought_to_the_usual_scale(
    encoder_folder, shared, expected
):
    network = EncoderNetwork(load_pretrained(str(encoder_folder)), 128, 2)
    noise = normalize(torch.randn(300, 128, generator=torch.Generator().manual_seed(0)))
    embeddings = normalize(shared**0.5 * torch.eye(128)[0] + (1 - shared) ** 0.5 * noise)
    network.rescale(embeddings)
    rescaled = normalize(embeddings - network.common)
    assert float((rescaled @ rescaled.T).mean()) == pytest.approx(expected, abs=0.02)
