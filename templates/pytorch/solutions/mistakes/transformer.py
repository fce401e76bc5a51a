"""Mistakes in attention and in the block, and other right ways to write them."""

from normlab import Mistake, Style, returns, step

ATTENTION, BLOCK = "causal_attention", "Block.forward"

MISTAKES = [
    Mistake(
        "scores-misscaled",
        "the scores are not divided by the root of D",
        "How does the spread of a dot product grow with the length of its vectors?",
        step(ATTENTION, scores="q @ k.transpose(-2, -1)"),
        step(ATTENTION, scores="q @ k.transpose(-2, -1) / width"),
        step(ATTENTION, scores="q @ k.transpose(-2, -1) / math.sqrt(v.shape[-1])"),
    ),
    Mistake(
        "sees-the-future",
        "a position attends to later ones",
        "What should the first position's output be, whatever comes after it?",
        step(ATTENTION, masked="scores"),
        step(ATTENTION, future="OLD.T"),
    ),
    Mistake(
        "masked-with-zero",
        "a masked score is zero",
        "What weight does softmax give to a score of zero?",
        step(ATTENTION, masked="scores * ~future"),
    ),
    Mistake(
        "masked-after-softmax",
        "the mask is applied to the weights",
        "What does each position's row of weights add up to?",
        step(ATTENTION, weights="torch.softmax(scores, dim=-1) * ~future"),
    ),
    Mistake(
        "softmax-over-queries",
        "softmax runs over the queries",
        "Whose weights should add up to one: a query's, or a key's?",
        step(ATTENTION, weights="torch.softmax(masked, dim=-2)"),
    ),
    Mistake(
        "softmax-overflows",
        "exp overflows on large scores",
        "What can you subtract from a row of scores without changing its softmax?",
        step(ATTENTION, weights="masked.exp() / masked.exp().sum(dim=-1, keepdim=True)"),
    ),
    Mistake(
        "sum-normalised",
        "a branch is added to its normalised input",
        "If both branches gave zeros, what should the block return?",
        step(BLOCK, mixed="normed + self.proj(attended)"),
        returns(BLOCK, "renormed + self.down(features)"),
    ),
    Mistake(
        "residual-omitted",
        "a branch replaces the sum, and is not added to it",
        "If both branches gave zeros, what should the block return?",
        step(BLOCK, mixed="self.proj(attended)"),
        returns(BLOCK, "self.down(features)"),
    ),
    Mistake(
        "first-branch-bypassed",
        "the second half of the block goes back to x",
        "What is the sum so far, once the first branch has been added?",
        step(BLOCK, renormed="self.norm2(x)"),
        returns(BLOCK, "x + self.down(features)"),
    ),
    Mistake(
        "norm-shared",
        "both branches use norm1",
        "Which of the block's parameters gets no gradient?",
        step(BLOCK, renormed="self.norm1(mixed)"),
    ),
]

MORE_FORMS = {
    "borrowed-work": [
        returns(ATTENTION, "nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)"),
    ],
}

ALTERNATIVES = [
    Style(
        "einsum",
        "the scores come from einsum",
        step(ATTENTION, scores="torch.einsum('...id,...jd->...ij', q, k) * width**-0.5"),
    ),
    Style(
        "finite-mask",
        "the mask is a large number, and is added",
        step(ATTENTION, masked="scores - 1e9 * future"),
    ),
]
