"""Mistakes to name. The checks catch a bug whether or not it is here."""

from normlab import Mistake, step

MISTAKES = [
    Mistake(
        "unbiased-variance",
        "the variance has the divisor N - 1",
        "What does torch.var divide by, unless it is told otherwise?",
        step("BatchNorm.forward", {"var from x": "x.var(0)"}),
    ),
    Mistake(
        "eps-outside-root",
        "eps is added to the standard deviation",
        "Which quantity does the docstring add eps to?",
        step("BatchNorm.forward", std="torch.sqrt(var) + eps"),
    ),
    Mistake(
        "variance-held-constant",
        "the backward pass holds the variance constant",
        "When one entry of x moves, what happens to the variance of its column?",
        step("BatchNorm.backward", dvar="0"),
    ),
]
