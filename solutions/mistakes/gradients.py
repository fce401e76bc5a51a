"""Mistakes in a layer's backward pass."""

from normlab import Edit, Mistake, after, before, instead, returns, step

STAGED, SIMPLIFIED = "batchnorm_backward", "batchnorm_backward_alt"
SHARED = "standardise_backward"
LAYERNORM = "layernorm_backward"
GROUPNORM = "spatial_groupnorm_backward"
INSTANCENORM = "instancenorm_backward"
RENORM = "batchrenorm_backward"
TORCH = "batchnorm_torch_backward"
ALL = [
    STAGED,
    SIMPLIFIED,
    "spatial_batchnorm_backward",
    LAYERNORM,
    GROUPNORM,
    INSTANCENORM,
    RENORM,
    TORCH,
]

PATHS = (
    "dz = dout * gamma",
    "through_mean = dz.mean(axis=0)",
    "through_var = z * (dz * z).mean(axis=0)",
)


def dx(formula: str) -> list[Edit]:
    """The same formula in each backward pass. It may use dz, through_mean and through_var."""
    in_batchnorm = [before(f, "dx", *PATHS) + step(f, dx=formula) for f in (STAGED, SIMPLIFIED)]
    return [*in_batchnorm, returns(SHARED, formula)]


def parameter_sums(function: str, axes: str) -> Edit:
    return step(function, dgamma=f"(dout * z).sum({axes})", dbeta=f"dout.sum({axes})")


def recomputed(std: str) -> list[Edit]:
    """The backward passes get another std than the forward pass used."""
    return [after(f, "z", f"std = {std}") for f in ("batchnorm_forward", "standardise")]


def cached_for_z(value: str) -> list[Edit]:
    """The layers that need z only for dgamma save this in its place."""
    layers = ("layernorm", "spatial_groupnorm", "instancenorm", "batchrenorm")
    return [returns(f"{layer}_forward", ..., f"({value}, *OLD[1:])") for layer in layers]


MISTAKES = [
    Mistake(
        "dx-statistics-constant",
        "dx treats the mean and the variance as constants",
        "When one entry of x moves, which outputs change? Is it only its own?",
        dx("dz / std"),
    ),
    Mistake(
        "dx-no-mean-path",
        "dx leaves out the path through the mean",
        "Add the same amount to all the entries that share a mean, and no output moves. So what"
        " must their dx add up to?",
        dx("(dz - through_var) / std"),
        keep_numbers=True,
    ),
    Mistake(
        "dx-no-variance-path",
        "dx leaves out the path through the variance",
        "When one entry of x moves away from the mean, what happens to the variance, and so to the"
        " other outputs?",
        dx("(dz - through_mean) / std"),
        keep_numbers=True,
    ),
    # The next four are recognised by the weight that dx gives to each path. See checks/paths.py.
    Mistake(
        "dx-wrong-count",
        "the paths through the mean and the variance are divided by the wrong count",
        "How many entries share one mean in this layer? Is that the number that you divide by?",
        dx("(dz - 2 * through_mean - 2 * through_var) / std"),
    ),
    Mistake(
        "dx-mean-path",
        "the path through the mean has the wrong size or sign",
        "Work out by hand how far the mean moves when one entry does, and what that does to each"
        " output.",
        dx("(dz + through_mean - through_var) / std"),
    ),
    Mistake(
        "dx-variance-path",
        "the path through the variance has the wrong size or sign",
        "Differentiate the square, the average and the inverse square root one at a time. Check"
        " each factor, sign and power.",
        dx("(dz - through_mean - through_var / 2) / std"),
        dx("(dz - through_mean - through_var * std) / std"),
    ),
    Mistake(
        "dx-direct-path",
        "the direct path from an entry to its own output has the wrong size or sign",
        "With the mean and the variance held still, how steeply does an output follow its input?",
        dx("dz - (through_mean + through_var) / std"),
    ),
    Mistake(
        "dx-wrong-power",
        "dx is divided by the wrong power of the standard deviation",
        "Make x ten times as large, and the output stays the same. What should become of dx?",
        dx("dz - through_mean - through_var"),
        dx("(dz - through_mean - through_var) / std**2"),
        dx("(dz - through_mean - through_var) * std"),
    ),
    Mistake(
        "dx-not-summed",
        "the gradient of the mean or the variance is not summed over the entries that share it",
        "One mean feeds many outputs. What shape should its gradient have?",
        dx("(dz - (dz + z * z * dz) * std.size / z.size) / std"),
        dx("(dz - through_mean - z * z * dz * std.size / z.size) / std"),
        dx("(dz - dz * std.size / z.size - through_var) / std"),
    ),
    Mistake(
        "dx-wrong-axis",
        "the sums in dx run over the wrong axes",
        "The backward pass has to pool the same entries as the forward pass. Does yours?",
        after(SHARED, "axes", "axes = 0"),
        after(SHARED, "axes", "axes = 1"),
    ),
    Mistake(
        "dx-without-gamma",
        "gamma is missing from dx",
        "If gamma were zero, no output would depend on x. What would your dx be?",
        [
            after(f, "gamma", "gamma = 1")
            for f in (STAGED, LAYERNORM, GROUPNORM, INSTANCENORM, RENORM, TORCH, SIMPLIFIED)
        ],
    ),
    Mistake(
        "dx-gamma-outside-sums",
        "gamma is taken out of the sums in dx",
        "In batch norm, the entries that share a mean also share a gamma. Do they here?",
        [
            after(f, "gamma", "outside, gamma = gamma, 1") + step(f, dx="outside * OLD")
            for f in (LAYERNORM, GROUPNORM)
        ],
    ),
    Mistake(
        "dgamma-wrong-input",
        "dgamma is computed from an array other than the normalised one",
        "In the forward pass, what exactly does gamma multiply?",
        returns("batchnorm_forward", ..., "(OLD, x)")
        + before(STAGED, "gamma", "cache, x = cache")
        + returns(STAGED, ..., "(dout * x).sum(axis=0)", ...)
        + before(SIMPLIFIED, "gamma", "cache, x = cache")
        + returns(SIMPLIFIED, ..., "(dout * x).sum(axis=0)", ...),
        [returns(f, ..., "(dout * centred).sum(axis=0)", ...) for f in (STAGED, SIMPLIFIED)],
        cached_for_z("x"),
        cached_for_z("gamma * z + beta"),
        returns("batchrenorm_forward", ..., "(plain, *OLD[1:])"),
        step(STAGED, dgamma="(dout * gamma * z).sum(axis=0)"),
    ),
    Mistake(
        "parameter-gradient-averaged",
        "dgamma or dbeta is averaged over the batch",
        "The loss has taken its average already. When one parameter feeds many outputs, how do"
        " their gradients combine?",
        [
            returns(
                f, ..., "dgamma / (dout.size / dgamma.size)", "dbeta / (dout.size / dbeta.size)"
            )
            for f in ALL
        ],
    ),
    Mistake(
        "parameter-gradient-wrong-axis",
        "dgamma or dbeta is summed over the wrong axes",
        "A gradient has the shape of its parameter. Along which axes was that parameter repeated?",
        [parameter_sums(f, axes) for axes in ("axis=1", "") for f in (LAYERNORM, STAGED)],
        parameter_sums(GROUPNORM, "axis=0, keepdims=True"),
        parameter_sums(INSTANCENORM, "axis=0"),
        parameter_sums(GROUPNORM, "axis=(2, 3), keepdims=True"),
        parameter_sums(INSTANCENORM, "axis=(2, 3)"),
    ),
    Mistake(
        "gradients-swapped",
        "dgamma and dbeta are returned in each other's places",
        "Compare the order of your results with the docstring's.",
        [returns(f, ..., "dbeta", "dgamma") for f in ALL],
    ),
    Mistake(
        "eps-differs-in-backward",
        "the backward pass does not treat eps as the forward pass does",
        "Find each place where the backward pass uses the variance. Is it the very quantity that"
        " the forward pass divided by?",
        recomputed("np.sqrt(var)"),
        recomputed("np.sqrt(var) + eps"),
        recomputed("np.sqrt(var + 1e-5)"),
    ),
    Mistake(
        "parameter-gradient-not-summed",
        "dgamma or dbeta is not summed over the entries that share the parameter",
        "How many numbers has gamma, and how many has your gradient for it?",
        [returns(f, ..., "dout * z", "dout") for f in (STAGED, SIMPLIFIED, LAYERNORM, GROUPNORM)],
    ),
    Mistake(
        "dgamma-matrix-product",
        "dgamma is a matrix product, as a weight matrix's gradient would be",
        "Each gamma scales one feature. Can it affect the outputs of any other?",
        [
            returns(f, ..., product, ...)
            for f in (STAGED, SIMPLIFIED, LAYERNORM)
            for product in (
                "z.T @ dout",
                "dout.T @ z",
                "(z.T @ dout).sum(0)",
                "(dout.T @ z).sum(0)",
            )
        ],
    ),
    # The next three are recognised in the source of a backward pass whose numbers give it away.
]

MORE_FORMS = {
    "cache-mismatch": [
        *[instead(f, "z", "centred, std, z = cache") for f in (STAGED, SIMPLIFIED)],
        *[instead(f, "z", "z, gamma, saved, eps = cache") for f in (LAYERNORM, INSTANCENORM)],
    ],
    "changes-the-cache": [before(f, "return", "z *= 2") for f in (STAGED, SIMPLIFIED)],
    "cache-order": [
        instead(f, "z", "z, std, centred, gamma = cache") for f in (STAGED, SIMPLIFIED)
    ],
    "cached-array-overwritten": [instead("batchnorm_forward", "z", "z = centred", "z /= std")],
    "numerical-backward": [
        instead(
            STAGED,
            "dx",
            "eps = std**2 - centred.var(axis=0)",
            "def total(x): return (dz * (x - x.mean(0)) / np.sqrt(x.var(0) + eps)).sum(axis=0)",
            "h, rows = 1e-5 * std, np.eye(n)[:, :, None]",
            "changes = [total(centred + h * row) - total(centred - h * row) for row in rows]",
            "dx = np.array(changes) / (2 * h)",
        )
    ],
}
