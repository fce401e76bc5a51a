"""Mistakes to name, and a right alternative."""

from normlab import Convention, Mistake, step

MISTAKES = [
    Mistake(
        "eps-omitted",
        "eps is not used",
        "What does your layer return for a row of zeros?",
        step("run_rmsnorm", root="torch.sqrt(square)"),
    ),
    Mistake(
        "scores-unscaled",
        "the scores are not scaled",
        "How does the variance of a dot product grow with its length?",
        step("run_scaled_dot_product_attention", scores="Q @ K.mT"),
    ),
    Convention(
        "decay-first",
        "the decay comes before Adam's step",
        "Your weight decay comes before Adam's step, as PyTorch's does. That costs nothing.",
        step("AdamW.step", {"p.data": "p.data * (1 - lr * group['weight_decay']) - change"}),
    ),
]
