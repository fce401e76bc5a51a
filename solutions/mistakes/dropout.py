"""Mistakes in dropout. They have no fixed numbers, so checks/dropout.py knows them by property."""

from normlab import Mistake, after, instead, returns, step

FORWARD, BACKWARD = "dropout_forward", "dropout_backward"

MISTAKES = [
    Mistake(
        "dropout-drops-nothing",
        "training drops nothing",
        "Print your mask. Has it any zeros, and does it reach the output?",
        step(FORWARD, kept="rng.random(x.shape) < 1"),
    ),
    Mistake(
        "dropout-p-read-as-drop",
        "p is read the other way round",
        "Here p is the probability of keeping an entry. Some libraries, and older starter files,"
        " make it that of dropping one. Which does your code assume?",
        step(FORWARD, p="1 - OLD"),
        step(FORWARD, kept="rng.random(x.shape) > p"),
    ),
    Mistake(
        "dropout-normal-draw",
        "the mask comes from a normal distribution",
        "What fraction of your random numbers lies below p? For which distribution is that p?",
        step(FORWARD, kept="rng.standard_normal(x.shape) < p"),
    ),
    Mistake(
        "dropout-applies-relu",
        "negative entries are always zeroed",
        "Dropout should not care about an entry's sign. Is there an activation in yours?",
        after(FORWARD, "mask", "mask = mask * (x > 0)"),
    ),
    Mistake(
        "dropout-not-inverted",
        "the scaling is done in test mode",
        "That is the older form of dropout. In which mode does the inverted form make up for the"
        " dropped entries?",
        step(
            FORWARD, {"mask": "kept.astype(x.dtype)", "early return": "x * dropout_param['p'], 1"}
        ),
    ),
    Mistake(
        "dropout-never-rescales",
        "the survivors are not scaled",
        "The next layer should see the same average in both modes. Does it?",
        step(FORWARD, mask="kept.astype(x.dtype)"),
    ),
    Mistake(
        "dropout-wrong-scale",
        "the survivors are scaled by the wrong probability",
        "If one entry in five survives, how large must it be to stand for all five?",
        step(FORWARD, mask="kept.astype(x.dtype) / (1 - p)"),
        step(FORWARD, mask="kept.astype(x.dtype) * p"),
    ),
    Mistake(
        "dropout-shared-mask",
        "the same mask is repeated along an axis",
        "Compare the shape of your mask with the shape of x.",
        step(FORWARD, kept="rng.random(x.shape[1:] or x.shape) < p"),
        step(FORWARD, kept="rng.random((*x.shape[:-1], 1) if x.ndim > 1 else x.shape) < p"),
    ),
    Mistake(
        "dropout-fixed-mask",
        "every call draws the same mask",
        "When should the random generator be seeded, and when not?",
        step(FORWARD, rng="np.random.default_rng(dropout_param.get('seed', 0))"),
    ),
    Mistake(
        "dropout-ignores-seed",
        "the seed does not fix the mask",
        "Does the generator that you draw from get the seed, even when that is 0?",
        step(FORWARD, rng="np.random.default_rng()"),
    ),
    Mistake(
        "dropout-2d-only",
        "it works only on two-dimensional arrays",
        "Where does your code assume how many axes x has?",
        step(FORWARD, kept="rng.random((x.shape[0], x.shape[1])) < p"),
    ),
    Mistake(
        "dropout-in-test-mode",
        "test mode drops entries too",
        "Should the same image get two different answers?",
        instead(FORWARD, "early return"),
    ),
    Mistake(
        "dropout-backward-scale",
        "the backward pass scales differently from the forward pass",
        "For one surviving entry, the output is a constant times the input. Which constant?",
        returns(BACKWARD, "dout * (cache > 0)"),
    ),
    Mistake(
        "dropout-backward-mask",
        "the backward pass does not use the forward pass's mask",
        "How much does the loss depend on an entry that was dropped?",
        returns(BACKWARD, "dout"),
    ),
]
