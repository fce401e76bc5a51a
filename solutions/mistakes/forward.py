"""Mistakes in a layer's output, in either mode."""

from normlab import Edit, Mistake, after, before, instead, returns, step

BATCHNORM = "batchnorm_forward"
LAYERNORM = "layernorm_forward"
GROUPNORM = "spatial_groupnorm_forward"
INSTANCENORM = "instancenorm_forward"
RENORM = "batchrenorm_forward"
TORCH = "batchnorm_torch_forward"


def divisor(formula: str) -> list[Edit]:
    """Divide by this function of the variance {var}, in training or in testing."""
    return [
        step(BATCHNORM, std=formula.format(var="var")),
        step("standardise", std=formula.format(var="var")),
        step(RENORM, running_std=formula.format(var="running_var")),
        step(TORCH, {"running_std from running_var": formula.format(var="running_var")}),
    ]


def variance(formula: str) -> list[Edit]:
    """Normalise a batch by this variance over the axes {axes}."""
    return [
        before(BATCHNORM, "std", f"if mode == 'train': var = {formula.format(axes=0)}"),
        before("standardise", "std", f"var = {formula.format(axes='axes, keepdims=True')}"),
    ]


def normalised(formula: str) -> list[Edit]:
    return [step(function, z=formula) for function in (BATCHNORM, "standardise")]


def output(formula: str) -> list[Edit]:
    """Scale and shift the normalised {z} like this."""
    out = formula.format(z="z")
    in_test_mode = formula.format(z="((x - running_mean) / running_std)")
    return [
        *(returns(f, out, ...) for f in (BATCHNORM, LAYERNORM, GROUPNORM, INSTANCENORM, RENORM)),
        returns(TORCH, f"rows_to_pixels({out}, x.shape)", ...),
        step(RENORM, {"early return": f"{in_test_mode}, None"}),
    ]


def in_training(statistics: str) -> Edit:
    """Batch norm trains with this mean and variance, and keeps its running ones rightly."""
    return before(BATCHNORM, "centred", f"if mode == 'train': mean, var = {statistics}")


def pooled(function: str, options: str, axes: str) -> Edit:
    return step(function, {"standardise()": f"standardise(x, {axes}, {options}.get('eps', 1e-5))"})


def grouped(shape: str, axes: str) -> Edit:
    """Group norm over other groups. The backward pass follows, since the cache has their shape."""
    return (
        before(GROUPNORM, "groups", "N, C, H, W = x.shape")
        + step(GROUPNORM, groups=f"x.reshape({shape})")
        + step(
            GROUPNORM, {"standardise()": f"standardise(groups, {axes}, gn_param.get('eps', 1e-5))"}
        )
    )


def tabled(there: str, back: str) -> Edit:
    """Turn images into rows, and back, in another way."""
    to_rows = returns("pixels_to_rows", f"{there}.reshape(-1, x.shape[1])")
    return to_rows + returns("rows_to_pixels", back)


MISTAKES = [
    Mistake(
        "eps-omitted",
        "eps is left out",
        "What does this mode divide by when a feature has the same value in every example?",
        divisor("np.sqrt({var})"),
    ),
    Mistake(
        "eps-outside-root",
        "eps is added to the standard deviation",
        "Read again what eps is added to. Does that happen before the square root, or after it?",
        divisor("np.sqrt({var}) + eps"),
    ),
    Mistake(
        "eps-hard-coded",
        "eps is a number of your own, and not the caller's",
        "Where should eps come from, and what is it when nobody gives one?",
        *(divisor(f"np.sqrt({{var}} + 1e-{digits})") for digits in (3, 4, 5, 6, 7, 8)),
    ),
    Mistake(
        "eps-added-twice",
        "eps is added twice",
        "Follow the variance all the way to the division. How often does it meet eps?",
        divisor("np.sqrt({var} + 2 * eps)"),
    ),
    Mistake(
        "divides-by-variance",
        "it divides by the variance, and not by the standard deviation",
        "If x is in metres, the normalised value should have no unit. What unit has yours?",
        divisor("{var} + eps"),
        divisor("{var}"),
    ),
    Mistake(
        "root-taken-twice",
        "the square root is taken of a standard deviation",
        "Is the statistic under your square root a variance?",
        divisor("np.sqrt(np.sqrt({var}) + eps)"),
    ),
    Mistake(
        "unbiased-output",
        "the output uses the variance with divisor N - 1",
        "The layer describes the batch in hand, and estimates nothing. Which divisor does that?",
        variance("x.var(axis={axes}, ddof=1)"),
    ),
    Mistake(
        "variance-not-centred",
        "the variance is the mean square of x itself",
        "A variance measures distances. From what?",
        variance("(x**2).mean(axis={axes})"),
    ),
    Mistake(
        "variance-summed",
        "the squared distances are summed and never averaged",
        "Should the variance grow when the batch does?",
        variance("((x - mean) ** 2).sum(axis={axes})"),
    ),
    Mistake(
        "mean-not-subtracted",
        "the mean is not subtracted",
        "Before gamma and beta, what should the normalised values average?",
        normalised("x / std"),
    ),
    Mistake(
        "mean-subtracted-twice",
        "the mean is subtracted twice",
        "Is the array that you normalise still x, or has it been centred already?",
        normalised("(centred - mean) / std"),
    ),
    Mistake(
        "missing-brackets",
        "only the mean is divided by the standard deviation",
        "Which does Python do first, a subtraction or a division?",
        normalised("x - mean / std"),
    ),
    Mistake(
        "skips-gamma-beta",
        "the learned scale or shift is not applied",
        "The next layer was trained on outputs that had been through gamma and beta. Are these?",
        output("{z}"),
        output("gamma * {z}"),
        output("{z} + beta"),
    ),
    Mistake(
        "beta-before-gamma",
        "beta is added before the scaling",
        "The output's mean should be beta, whatever gamma is. What is the mean of yours?",
        output("gamma * ({z} + beta)"),
    ),
    Mistake(
        "gamma-beta-swapped",
        "gamma and beta have changed places",
        "Which of the two scales, and which shifts?",
        output("beta * {z} + gamma"),
    ),
    Mistake(
        "gamma-broadcast",
        "the output has more axes or more entries than x",
        "Print the shapes of gamma and of the normalised array just before you multiply them.",
        returns(GROUPNORM, "gamma[None] * z + beta", ...),
    ),
    Mistake(
        "part-of-the-batch",
        "the statistics come from only part of the batch",
        "x is already one minibatch. Which of its rows should count towards the mean?",
        before(BATCHNORM, "mean from x", "half = x[: len(x) // 2]")
        + step(BATCHNORM, {"mean from x": "half.mean(axis=0)", "var from x": "half.var(axis=0)"}),
    ),
    Mistake(
        "statistics-wrong-axis",
        "the mean and variance are taken over the wrong entries",
        "Which entries should share one mean? Count the means that makes, and then count yours.",
        in_training("x.mean(axis=1, keepdims=True), x.var(axis=1, keepdims=True)"),
        in_training("x.mean(), x.var()"),
        [pooled(LAYERNORM, "ln_param", axes) for axes in ("(0,)", "(0, 1)")],
        [
            pooled(INSTANCENORM, "in_param", axes)
            for axes in ("(0, 2, 3)", "(1, 2, 3)", "(2,)", "(3,)", "(1,)")
        ],
        grouped("N, G, -1", "(0, 2)"),
    ),
    Mistake(
        "statistics-per-pixel",
        "each pixel position has statistics of its own",
        "A channel is the same feature wherever it is in the image. Do H and W go into your mean?",
        grouped("N, G, -1, H, W", "(2,)"),
        grouped("N, G, -1, H, W", "(1,)"),
        grouped("N, -1, G, H, W", "(2,)"),
        grouped("N, G, -1, H, W", "(0, 2)"),
        grouped("N, C, H, W", "(1,)"),
        after(
            "spatial_batchnorm_forward",
            "batchnorm_forward()",
            "if bn_param['mode'] == 'train':",
            "    z, _ = standardise(x, (0,), bn_param.get('eps', 1e-5))",
            "    rows = gamma * pixels_to_rows(z) + beta",
        ),
    ),
    Mistake(
        "wrong-groups",
        "the groups are not runs of C / G adjacent channels of one example",
        "With 6 channels and G = 2, write down which channels belong together. Then see which"
        " your reshape puts together, on an array that holds each entry's channel number.",
        grouped("N, C, -1", "(2,)"),
        grouped("N, 1, -1", "(2,)"),
        grouped("N, C // G, -1", "(2,)"),
        grouped("N, C // G, G, -1", "(1, 3)"),
        grouped("N, G, C // G, -1", "(1, 3)"),
        grouped("G, -1", "(1,)"),
        grouped("-1, N * G", "(0,)"),
        grouped("N, -1, G", "(1,)"),
    ),
    Mistake(
        "channels-not-last",
        "a reshape mixes up the channels",
        "A reshape keeps the entries in their order. Fill each channel with its own number, and"
        " look at the table that you make of it, and at the image that you make of the table.",
        tabled("x", "rows.reshape(shape)"),
        tabled("np.moveaxis(x, 1, -1)", "rows.reshape(shape)"),
        tabled("x", "OLD"),
        tabled("x.swapaxes(0, 1)", "rows.reshape(channels, n, *pixels).swapaxes(0, 1)"),
        tabled("x.swapaxes(1, -1)", "OLD"),
    ),
    Mistake(
        "train-uses-running-statistics",
        "training normalises with the running statistics",
        "The running statistics are kept for later. Whose mean does a training step subtract?",
        in_training("bn_param['running_mean'], bn_param['running_var']"),
    ),
    Mistake(
        "test-uses-batch-statistics",
        "test mode normalises with the batch's statistics",
        "At test time an example may come alone. What could stand in for a batch's statistics?",
        before(BATCHNORM, "centred", "mean, var = x.mean(axis=0), x.var(axis=0)"),
        step(BATCHNORM, {"var from running_var": "x.var(axis=0)"}),
        step(BATCHNORM, {"mean from running_mean": "x.mean(axis=0)"}),
        instead(TORCH, "z from running_mean", "z, saved = standardise(rows, (0,), eps)"),
    ),
    Mistake(
        "edge-case-crash",
        "it runs on ordinary inputs, and crashes on an unusual shape or an extreme setting",
        "Look for a squeeze, an index or a loop that assumes there is more than one of something.",
        step(GROUPNORM, groups="OLD.squeeze()"),
    ),
    Mistake(
        "eps-wrong-default",
        "an eps that is given works, but the default is not the stated one",
        "Compare the eps that you fall back on with the docstring's.",
        step(BATCHNORM, eps="bn_param.get('eps', 1e-8)"),
        step(BATCHNORM, eps="bn_param.get('eps', 1e-12)"),
        step(RENORM, eps="bn_param.get('eps', 1e-3)"),
    ),
    Mistake(
        "zero-taken-for-missing",
        "a setting of zero is replaced by the default",
        "To Python, zero is false. How does your code tell that a setting was not given?",
        step(BATCHNORM, eps="bn_param.get('eps') or 1e-5"),
        step(BATCHNORM, momentum="bn_param.get('momentum') or 0.9"),
        step(RENORM, momentum="bn_param.get('momentum') or 0.9"),
        step(TORCH, momentum="bn_param.get('momentum') or 0.1"),
    ),
    Mistake(
        "entries-misplaced",
        "the values are normalised rightly, but end up in the wrong places",
        "Send an array of 0, 1, 2, ... through your reshapes and transposes alone. Does it return?",
        step(GROUPNORM, {"z from x": "z.reshape(len(x) * G, -1).T.reshape(x.shape)"}),
    ),
]

MORE_FORMS = {
    "changes-its-input": [
        instead(BATCHNORM, "centred", "x -= mean", "centred = x"),
        instead("batchnorm_backward", "dz", "dout *= gamma", "dz = dout"),
        instead("dropout_forward", "return", "x *= mask", "return x, mask"),
    ],
    "forgets-to-return": [
        instead(BATCHNORM, "return", "out = gamma * z + beta"),
        instead("batchnorm_backward", "return"),
    ],
}
