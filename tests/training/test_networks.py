import torch
from torch.nn.functional import normalize

from rulefuse.inference.model.features import Sentence
from rulefuse.training.cut import ENCODER, traffic_shift
from rulefuse.training.data.corpus import Sample
from rulefuse.training.learner import sample_loss
from rulefuse.training.networks.familiarity import Familiarity


def test_a_margin_asks_that_much_more_lead_of_the_right_label_and_of_none():
    samples = [Sample(Sentence(["a"]), (0,)), Sample(Sentence(["b"]), ())]
    leads = torch.tensor([[1.0, 0, 0], [0, 0, 1]])
    assert sample_loss(5 * leads, samples, 3) == sample_loss(2 * leads, samples, 0)


def familiarity(labels, cohesion=0.5):
    """Of centres along the first axes. The first has a second example, along the last axis."""
    axes, made = torch.eye(8), Familiarity(ENCODER, labels, cohesion)
    made.anchor(axes[:labels], axes[[0, 7]], [0, 0])
    return lambda *weights: float(made(torch.eye(1, labels), normalize(torch.tensor([weights]))))


def test_a_message_is_more_familiar_near_an_example_and_less_near_the_other_intents():
    odds = familiarity(3)
    near_example, plain, near_others = (odds(1.0, *torch.eye(7)[i].mul(1.5).tolist()) for i in (6, 4, 0))
    assert near_example > plain > near_others


def test_a_project_with_closer_examples_has_a_higher_cut():
    message = (1.0, 0, 0, 0, 1, 0, 0, 0)
    assert familiarity(1, 0.3)(*message) > 0 > familiarity(1, 0.65)(*message)


def test_traffic_moves_the_cut_by_its_share_in_scope_and_only_so_far():
    def shift(inside, outside):
        return traffic_shift(torch.tensor([9.0] * inside + [-9.0] * outside))

    assert -1.2 < shift(0, 200) < shift(60, 140) < shift(110, 90) == 0 < shift(5, 0) < shift(200, 0) < 1.2
