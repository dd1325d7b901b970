import torch

from rulefuse.training.networks.transformer import _dropout
from rulefuse.training.optimiser import AdamW


def test_steps_equal_those_of_torchs_class():
    torch.manual_seed(0)
    ours = [torch.randn(4, 3, requires_grad=True) for _ in range(2)]
    theirs = [weight.detach().clone().requires_grad_() for weight in ours]
    optimiser, reference = AdamW(ours), torch.optim.AdamW(theirs, lr=0.1)
    for step in range(6):
        for weights in ours, theirs:
            sum(weight.sin().sum() for weight in weights[: 1 + step % 2]).backward()
        optimiser.step(0.1)
        reference.step()
        reference.zero_grad()
    torch.testing.assert_close(ours, theirs)


def test_dropout_drops_a_tenth_at_every_byte_and_keeps_the_mean():
    torch.manual_seed(0)
    rows = _dropout(torch.ones(20_001, 8), training=True)
    assert ((rows == 0).float().mean(0) - 0.1).abs().max() < 0.01
    assert abs(rows.mean() - 1) < 0.01
