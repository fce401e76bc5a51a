"""Mistakes in keeping the running statistics."""

from normlab import Edit, Mistake, after, before, instead, step

BATCHNORM, RENORM, TORCH = "batchnorm_forward", "batchrenorm_forward", "batchnorm_torch_forward"
NEW_MEAN, NEW_VAR = "bn_param['running_mean']", "bn_param['running_var']"
# For each layer, the weights of the old statistic and of the batch's.
WEIGHTS = {
    BATCHNORM: ("momentum", "(1 - momentum)"),
    RENORM: ("momentum", "(1 - momentum)"),
    TORCH: ("(1 - momentum)", "momentum"),
}


def update(formula: str) -> list[Edit]:
    """Update both statistics like this. The right formula is {keep} * {old} + {rest} * {new}."""
    edits = []
    for layer, (keep, rest) in WEIGHTS.items():
        mean = formula.format(keep=keep, rest=rest, old="running_mean", new="mean")
        var = formula.format(keep=keep, rest=rest, old="running_var", new="var")
        edits.append(step(layer, {NEW_MEAN: mean, NEW_VAR: var}))
    return edits


def running_var(old: str = "running_var", new: str = "var") -> list[Edit]:
    """Store a weighted average of these two as running_var."""
    return [
        step(layer, {NEW_VAR: f"{keep} * {old} + {rest} * {new}"})
        for layer, (keep, rest) in WEIGHTS.items()
    ]


MISTAKES = [
    Mistake(
        "momentum-swapped",
        "the old statistic and the batch's have each other's weights",
        "Write-ups differ on this, so go by the docstring. Which of the two does momentum weigh?",
        update("{rest} * {old} + {keep} * {new}"),
    ),
    Mistake(
        "momentum-hard-coded",
        "the momentum that is given is ignored",
        "What happens in your code when the caller asks for another momentum?",
        update("0.9 * {old} + 0.1 * {new}"),
    ),
    Mistake(
        "running-not-an-average",
        "the running statistic is not a weighted average of the old one and the batch's",
        "If all batches had one mean, the running mean should settle on it, a step at a time."
        " Would yours?",
        update("{new}"),
        update("{rest} * {new}"),
        update("{keep} * {old} + {new}"),
        update("{keep} * {old} + {keep} * {new}"),
        update("{old} + {rest} * {new}"),
        update("{keep} * {old} - {rest} * {new}"),
    ),
    Mistake(
        "running-never-updated",
        "a running statistic in bn_param does not move",
        "Giving a local name a new value does not change the dict. What does the caller see?",
        update("[{keep} * {old} + {rest} * {new}, {old}][1]"),
        [
            instead(layer, NEW_MEAN, f"new_mean = {keep} * running_mean + {rest} * mean")
            + instead(layer, NEW_VAR, f"new_var = {keep} * running_var + {rest} * var")
            for layer, (keep, rest) in WEIGHTS.items()
        ],
    ),
    Mistake(
        "std-stored-as-variance",
        "running_var averages standard deviations",
        "Look at what goes into running_var. Has it been through a square root?",
        running_var(new="np.sqrt(var)"),
        running_var(new="np.sqrt(var + eps)"),
    ),
    Mistake(
        "eps-stored-in-running-var",
        "eps is stored in running_var",
        "Test mode adds eps to running_var. Has the variance that you store met eps already?",
        running_var(new="(var + eps)"),
    ),
    Mistake(
        "running-statistics-mixed-up",
        "the update of running_var uses a mean",
        "Read your two updates side by side, name by name.",
        running_var(new="mean"),
        running_var(old="running_mean")[:2],
        running_var(old=NEW_MEAN)[:2],
    ),
    Mistake(
        "wrong-default",
        "the statistics move rightly when everything is given, but not from the defaults",
        "Compare your starting statistics and your default momentum with the docstring's.",
        step(BATCHNORM, momentum="bn_param.get('momentum', 0.99)"),
        step(RENORM, momentum="bn_param.get('momentum', 0.99)"),
        step(TORCH, momentum="bn_param.get('momentum', 0.9)"),
        step(BATCHNORM, running_mean="bn_param.get('running_mean', np.ones_like(gamma))"),
        step(RENORM, running_var="bn_param.get('running_var', np.zeros_like(gamma))"),
        step(TORCH, running_var="bn_param.get('running_var', np.zeros_like(gamma))"),
    ),
    Mistake(
        "test-updates-statistics",
        "test mode changes the running statistics",
        "Should a network behave differently after it has been evaluated?",
        after(
            BATCHNORM, "mean from running_mean", f"{NEW_MEAN} = 0.9 * mean + 0.1 * x.mean(axis=0)"
        ),
    ),
    Mistake(
        "statistic-misnamed",
        "a running statistic is stored under another key than the one that is read",
        "Compare the keys that you store under with the docstring's, letter by letter.",
        instead(
            BATCHNORM,
            NEW_VAR,
            "bn_param['running_variance'] = momentum * running_var + (1 - momentum) * var",
        ),
    ),
    Mistake(
        "channels-share-bn-param",
        "each channel's call updates the running statistics of all channels",
        "How many times does one training step move each channel's running mean?",
        before(
            "spatial_batchnorm_forward",
            "rows",
            "shared, bn_param = bn_param, dict(bn_param)",
            "for c in range(x.shape[1] if shared['mode'] == 'train' else 0):",
            "    batchnorm_forward(x[:, c].reshape(-1, 1), gamma[[c]], beta[[c]], shared)",
        ),
    ),
]
