"""Mistakes in AdamW, and other right ways to write it."""

from normlab import Mistake, Style, after, before, instead, step

STEP = "AdamW.step"

MISTAKES = [
    Mistake(
        "decay-in-gradient",
        "the decay goes through the moments, as in Adam with an L2 penalty",
        "What does the W in AdamW keep apart from the gradient?",
        step(STEP, grad="p.grad + group['weight_decay'] * p", decayed="p"),
    ),
    Mistake(
        "decay-without-rate",
        "the decay is not scaled by lr",
        "With lr = 0, should a parameter move?",
        step(STEP, decayed="p * (1 - group['weight_decay'])"),
    ),
    Mistake(
        "decay-after-step",
        "the decay shrinks the step too",
        "Which comes first in the docstring: shrinking the parameter, or subtracting the step?",
        step(STEP, update="OLD * (1 - lr * group['weight_decay'])"),
    ),
    Mistake(
        "bias-uncorrected",
        "the moments are used without their correction",
        "Both start at zero. After one step, how does m compare with the gradient?",
        step(STEP, m_hat="m", v_hat="v"),
    ),
    Mistake(
        "eps-under-root",
        "AdamW's eps is under the square root",
        "Here eps is on the scale of a gradient, and not of its square.",
        step(STEP, update="lr * m_hat / torch.sqrt(v_hat + group['eps'])"),
    ),
    Mistake(
        "state-not-saved",
        "every step starts from nothing",
        "Where are t, m and v between one step and the next?",
        instead(STEP, "state.update()"),
    ),
    Mistake(
        "rate-compounds",
        "one parameter's correction stays in lr for the next",
        "What is lr when the loop reaches a group's second parameter?",
        instead(
            STEP,
            "update",
            "lr = lr / (1 - beta1**t)",
            "update = lr * m / (v_hat.sqrt() + group['eps'])",
        ),
    ),
    Mistake(
        "groups-ignored",
        "the constructor's settings are used for every group",
        "A scheduler changes the rate in param_groups. Would your step notice?",
        step(STEP, lr="self.defaults['lr']"),
        before(STEP, "lr", "group = {**group, **self.defaults}"),
    ),
]

MORE_FORMS = {
    "in-place-step": [
        instead(STEP, "p.copy_()", "with torch.enable_grad():", "    p -= p - decayed + update"),
    ],
    "borrowed-work": [after(STEP, "update", "torch.optim.AdamW([p], lr=0).step()")],
}

ALTERNATIVES = [
    Style(
        "through-data",
        "the parameter is updated through .data",
        instead(STEP, "p.copy_()", "p.data = decayed - update"),
    ),
]
