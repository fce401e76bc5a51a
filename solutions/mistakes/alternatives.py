"""Work that differs from the reference and is just as right. All of it gets full marks."""

from normlab import Convention, Edit, Style, after, before, instead, returns, step

BATCHNORM, RENORM = "batchnorm_forward", "batchrenorm_forward"
STAGED, SIMPLIFIED = "batchnorm_backward", "batchnorm_backward_alt"
GROUPNORM, GROUPNORM_BACKWARD = "spatial_groupnorm_forward", "spatial_groupnorm_backward"
LOSS = "FullyConnectedNet.loss"
NEW_MEAN, NEW_VAR = "bn_param['running_mean']", "bn_param['running_var']"

UNBIASED = {NEW_VAR: "momentum * running_var + (1 - momentum) * x.var(axis=0, ddof=1)"}
START_AT_ONE = {"running_var": "bn_param.get('running_var', np.ones_like(gamma))"}


def together(*edits: Edit) -> Edit:
    return sum(edits[1:], edits[0])


def batch_statistics(mean: str, var: str) -> Edit:
    statistics = {"mean from x": mean, "var from x": var}
    return step(BATCHNORM, statistics) + step(RENORM, statistics)


ALTERNATIVES = [
    Convention(
        "unbiased-running-var",
        "running_var takes the unbiased variance",
        "Your running_var takes the variance with divisor N - 1, as PyTorch's does. That is fine.",
        step(BATCHNORM, UNBIASED),
        step(RENORM, UNBIASED),
    ),
    Convention(
        "running-var-starts-at-one",
        "running_var starts at one",
        "Your running_var starts at one, as PyTorch's does, and not at zero. That is fine.",
        step(BATCHNORM, START_AT_ONE),
    ),
    Convention(
        "pytorch-running-var",
        "running_var starts at one and takes the unbiased variance",
        "Your running_var starts at one and takes the variance with divisor N - 1, as PyTorch's"
        " does. That is fine.",
        step(BATCHNORM, UNBIASED | START_AT_ONE),
    ),
    Style(
        "other-cache",
        "the cache is a dict",
        returns(BATCHNORM, ..., "{'saved': OLD, 'input': lambda: x}")
        + before(STAGED, "gamma", "cache = cache['saved']")
        + before(SIMPLIFIED, "gamma", "cache = cache['saved']"),
    ),
    Style(
        "one-pass-variance",
        "the variance is the mean square less the squared mean",
        batch_statistics("OLD", "(x**2).mean(axis=0) - x.mean(axis=0) ** 2")
        + step(
            "standardise", var="(x**2).mean(axes, keepdims=True) - x.mean(axes, keepdims=True) ** 2"
        ),
    ),
    Style(
        "python-loops",
        "the sums are Python loops",
        together(
            batch_statistics(
                "np.array([sum(c) / len(c) for c in x.T])",
                "np.array([sum((c - sum(c) / len(c)) ** 2) / len(c) for c in x.T])",
            ),
            *(
                step(f, dgamma="sum(g * row for g, row in zip(dout, z))")
                for f in (
                    STAGED,
                    SIMPLIFIED,
                    "layernorm_backward",
                    "batchrenorm_backward",
                    "batchnorm_torch_backward",
                )
            ),
        ),
    ),
    Style(
        "spare-axes",
        "vectors are shaped (1, D)",
        together(
            batch_statistics("OLD[None]", "OLD[None]"),
            *(
                returns(f, ..., "dgamma.reshape(1, -1)", "dbeta.reshape(1, -1)")
                for f in (
                    STAGED,
                    SIMPLIFIED,
                    "layernorm_backward",
                    GROUPNORM_BACKWARD,
                    "instancenorm_backward",
                    "batchrenorm_backward",
                )
            ),
        ),
        step(
            "FullyConnectedNet.__init__",
            {"self.params[f'b{i}']": "OLD[None]", "self.params[f'beta{i}']": "OLD[None]"},
        ),
    ),
    Style(
        "statistics-in-place",
        "the running statistics are updated in place",
        instead(
            BATCHNORM,
            NEW_MEAN,
            "running_mean[:] = momentum * running_mean + (1 - momentum) * mean",
            f"{NEW_MEAN} = running_mean",
        )
        + instead(
            BATCHNORM,
            NEW_VAR,
            "running_var[:] = momentum * running_var + (1 - momentum) * var",
            f"{NEW_VAR} = running_var",
        ),
    ),
    Style(
        "one-backward-pass",
        "one backward pass calls the other",
        before(SIMPLIFIED, "gamma", "return batchnorm_backward(dout, cache)"),
    ),
    Style(
        "upcast",
        "float32 comes back as float64",
        step(BATCHNORM, centred="x.astype(float) - mean")
        + step("standardise", centred="x.astype(float) - mean"),
    ),
    Style(
        "groupnorm-flat-gamma",
        "group norm takes only a gamma of shape (C,)",
        before(GROUPNORM, "groups", "gamma, beta = gamma[:, None, None], beta[:, None, None]")
        + step(GROUPNORM_BACKWARD, dgamma="(dout * z).sum((0, 2, 3))", dbeta="dout.sum((0, 2, 3))"),
    ),
    Style(
        "layernorm-by-batchnorm",
        "layer norm calls batch norm on the transpose, and writes into ln_param",
        instead(
            "layernorm_forward",
            "standardise()",
            "ln_param.update(mode='train', running_mean=0, running_var=0)",
            "z, (centred, std, *_) = batchnorm_forward(x.T, 1, 0, ln_param)",
            "z, saved = z.T, (centred.T, std[:, None], z.T, 1)",
        ),
    ),
    Style(
        "other-mask",
        "the dropout mask is drawn in another way",
        step("dropout_forward", kept="rng.binomial(1, p, x.shape)"),
        step("dropout_forward", kept="rng.random(x.shape) >= 1 - p"),
        step("dropout_forward", kept="rng.permutation(x.size).reshape(x.shape) < p * x.size"),
        step("dropout_forward", rng="np.random")
        + after(
            "dropout_forward", "rng", "if 'seed' in dropout_param: rng.seed(dropout_param['seed'])"
        ),
    ),
    Style(
        "plain-softmax",
        "the softmax shifts all rows by the same amount",
        step("softmax_loss", shifted="x - x.max()"),
    ),
    Style(
        "blocks-in-place",
        "the ReLU and the softmax overwrite their arguments",
        returns("relu_forward", "np.maximum(x, 0, out=x)", ...)
        + returns("relu_backward", "np.multiply(dout, cache > 0, out=dout)")
        + instead("softmax_loss", "shifted", "x -= x.max(axis=1, keepdims=True)", "shifted = x"),
    ),
    Style(
        "relu-slope-at-zero",
        "the ReLU has slope one at exactly zero",
        returns("relu_backward", "dout * (cache >= 0)"),
    ),
    Style(
        "extra-gradient",
        "grads has a key that params lacks",
        returns(LOSS, ..., "grads | {'X': dh}"),
    ),
    Style(
        "dropout-before-relu",
        "dropout comes before the ReLU, which gives the same numbers",
        instead(
            LOSS,
            "relu_forward()",
            "if not self.use_dropout: h, caches['relu', i] = relu_forward(h)",
        )
        + after(LOSS, "dropout_forward()", "h, caches['relu', i] = relu_forward(h)"),
    ),
    Style(
        "prints-and-warns",
        "the code prints and warns",
        before(BATCHNORM, "centred", "print(x, np.ones(1) / 0)")
        + before("standardise", "centred", "print(x, np.ones(1) / 0)"),
    ),
]
