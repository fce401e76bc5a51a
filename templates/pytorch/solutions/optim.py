"""The optimiser that trains most transformers."""

from collections.abc import Iterable
from typing import Any

import torch


class AdamW(torch.optim.Optimizer):
    """Adam, with weight decay that bypasses the moments. It steps as torch.optim.AdamW does.

    Check it with the part adamw.
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        defaults = {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
        super().__init__(params, defaults)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update each parameter in place, with the settings of its group in self.param_groups.

        Skip a parameter whose grad is None. For any other, on its own step t = 1, 2, ...:

        1. Move m towards the gradient, and v towards its square. Both start at zero. The old m
           keeps the weight betas[0], and the old v keeps betas[1].
        2. Divide each by 1 - beta**t, with its own beta, to get m_hat and v_hat.
        3. Shrink the parameter by the factor 1 - lr * weight_decay.
        4. Subtract lr * m_hat / (sqrt(v_hat) + eps).

        Keep t, m and v in the dict self.state[parameter], under any names. Leave the gradients
        and the groups' settings unchanged. You may ignore closure, and need return nothing. Do not
        use the update of any optimiser in torch.optim.
        """
        # BEGIN SOLUTION
        for group in self.param_groups:
            lr = group["lr"]
            beta1, beta2 = group["betas"]
            for p in group["params"]:
                if p.grad is None:
                    continue
                state = self.state[p]
                grad = p.grad
                t = state.get("t", 0) + 1
                m = beta1 * state.get("m", 0) + (1 - beta1) * grad
                v = beta2 * state.get("v", 0) + (1 - beta2) * grad**2
                state.update(t=t, m=m, v=v)

                m_hat = m / (1 - beta1**t)
                v_hat = v / (1 - beta2**t)
                decayed = p * (1 - lr * group["weight_decay"])
                update = lr * m_hat / (torch.sqrt(v_hat) + group["eps"])
                p.copy_(decayed - update)
        # END SOLUTION
