"""Mistakes in the L2 penalty of FullyConnectedNet, and options that it ignores."""

from normlab import Edit, Mistake, before, step

INIT, LOSS = "FullyConnectedNet.__init__", "FullyConnectedNet.loss"
PENALTY, DECAY = "loss from self.reg", "grads[name]"


def penalised(which: str) -> list[Edit]:
    """Penalise the names for which this holds: in both, only in the loss, only in the gradient."""
    right = "name[0] == 'W'"
    return [
        step(
            LOSS, {PENALTY: f"OLD if {loss} else 0", DECAY: f"OLD if {grad} else 0"}, name="params"
        )
        for loss, grad in ((which, which), (which, right), (right, which))
    ]


def scaled(loss: str = "1", gradient: str = "1") -> Edit:
    return step(LOSS, {PENALTY: f"OLD * {loss}", DECAY: f"OLD * {gradient}"})


def size(formula: str) -> Edit:
    """Penalise this measure of a weight matrix."""
    return step(LOSS, {PENALTY: f"0.5 * self.reg * float({formula})"})


MISTAKES = [
    Mistake(
        "l2-skips-a-layer",
        "the L2 penalty leaves out some of the weights",
        "Count the W in params, and then the W that your penalty and its gradient visit.",
        penalised("name[0] == 'W' and name != f'W{last}'"),
        penalised("name[0] == 'W' and name != 'W1'"),
        penalised("name == f'W{last}'"),
        penalised("name == 'W1'"),
        penalised("name == f'W{last - 1}'"),
        penalised("name in ('W1', f'W{last}')"),
        penalised("name in (f'W{last - 1}', f'W{last}')"),
    ),
    Mistake(
        "l2-on-other-parameters",
        "the L2 penalty covers more than the weights",
        "Which parameters does the docstring penalise?",
        penalised("True"),
        penalised("name[0] in 'Wb' and name[:4] != 'beta'"),
        penalised("name[0] in 'Wg'"),
        penalised("name[0] in 'Wg' or name[:4] == 'beta'"),
    ),
    Mistake(
        "l2-without-half",
        "the L2 penalty lacks its factor of a half",
        "The docstring's factor is there so that the gradient needs none. Compare yours with it.",
        scaled("2", "2"),
        scaled("2"),
    ),
    Mistake(
        "l2-loss-gradient-disagree",
        "the L2 penalty and its gradient do not belong together",
        "Differentiate, for one weight, the penalty that you add to the loss. Is that what you add"
        " to grads?",
        scaled(loss="0"),
        [scaled(gradient=factor) for factor in ("0", "2", "0.5", "-1", "1 / self.reg")],
        step(LOSS, {DECAY: "self.reg * grads[name]"}),
    ),
    Mistake(
        "l2-wrong-formula",
        "the L2 penalty is not a sum of squares",
        "Work out the docstring's penalty for the weights 3 and -4, and then run yours on them.",
        size("np.linalg.norm(params[name])"),
        size("params[name].sum() ** 2"),
        size("params[name].sum()"),
        size("(params[name] ** 2).mean()"),
        scaled("1 / len(X)", "1 / len(X)"),
    ),
    Mistake(
        "option-ignored",
        "an option that the network accepts has no effect",
        "Follow the option from the constructor to the forward pass. Where does it take effect?",
        scaled("0", "0"),
        before(INIT, "self.normalization", "normalization = None"),
        step(INIT, {"self.use_dropout": "False"}),
    ),
]
