"""AdamW through torch's function, because its class imports the compiler: 1.5 s of every training."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class AdamW:
    def __init__(self, parameters: Iterable[Tensor], decay: float = 0.01) -> None:
        self._decay = decay
        self._state = [(p, torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in parameters]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Moves the parameters that have a gradient, and clears it."""
        rows = [(p, p.grad, *rest) for p, *rest in self._state if p.grad is not None]
        if not rows:
            return
        parameters, gradients, means, squares, steps = map(list, zip(*rows, strict=True))
        adamw(
            parameters,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            lr=rate,
            weight_decay=self._decay,
        )
        for parameter in parameters:
            parameter.grad = None
