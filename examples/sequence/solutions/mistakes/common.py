"""Mistakes to name. The checks catch a bug whether or not it is here."""

from normlab import Mistake, step

MISTAKES = [
    Mistake(
        "scores-not-scaled",
        "the scores are not scaled",
        "How does the size of a dot product grow with D?",
        step("attention_forward", scale="1"),
    ),
    Mistake(
        "cell-gradient-dropped",
        "dnext_c is left out",
        "By how many ways does next_c reach the loss?",
        step("lstm_step_backward", dcell="dnext_h * o * (1 - squashed**2)"),
    ),
    Mistake(
        "gradient-not-masked",
        "the gradient ignores the mask",
        "Can a score at a masked step change the loss?",
        step("masked_loss", dscores="(probs - right) / len(scores)"),
    ),
    Mistake(
        "padding-counted",
        "padding counts towards the loss",
        "Which targets are real words?",
        step("Captioner.loss", mask="targets >= 0"),
    ),
    Mistake(
        "temperature-ignored",
        "the temperature has no effect",
        "What should a low temperature do to the likeliest word?",
        step("top_k_sample", probs="softmax(logits[best])"),
    ),
    Mistake(
        "every-word-kept",
        "words beyond the best k are drawn",
        "How many different words can come out?",
        step("top_k_sample", best="np.argsort(logits)"),
    ),
]
