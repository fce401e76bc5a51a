"""Mistakes in how FullyConnectedNet joins its layers."""

from normlab import Edit, Mistake, after, before, instead, step

INIT, LOSS = "FullyConnectedNet.__init__", "FullyConnectedNet.loss"
# The steps of a hidden layer. The last layer's affine step reads `last`, and not `i`.
AFFINE, AFFINE_BACK = "affine_forward() from i", "affine_backward() from i"
NORM, NORM_BACK = "norm_forward()", "norm_backward()"
RELU, RELU_BACK = "relu_forward()", "relu_backward()"
DROPOUT, DROPOUT_BACK = "dropout_forward()", "dropout_backward()"

RUN_RELU = "h, caches['relu', i] = relu_forward(h)"
RUN_RELU_BACK = "dh = relu_backward(dh, caches['relu', i])"
RUN_DROPOUT = "h, caches['dropout', i] = dropout_forward(h, self.dropout_param)"
RUN_DROPOUT_BACK = "dh = dropout_backward(dh, caches['dropout', i])"

RELU_ON_SCORES = after(LOSS, "scores", "scores, gate = relu_forward(scores)")
RELU_BACK_TOO_LATE = instead(LOSS, RELU_BACK) + before(LOSS, AFFINE_BACK, RUN_RELU_BACK)


def norm_options(options: str) -> Edit:
    return step(LOSS, {NORM: f"norm_forward(h, gamma, beta, {options})"})


MISTAKES = [
    Mistake(
        "relu-on-scores",
        "the scores go through a ReLU",
        "Can any of your scores be negative? Look at how the class docstring's pattern ends.",
        RELU_ON_SCORES + after(LOSS, "softmax_loss()", "dh = relu_backward(dh, gate)"),
        RELU_ON_SCORES,
    ),
    Mistake(
        "relu-missing",
        "a ReLU is missing, going forward or coming back",
        "List the steps of one hidden layer, and tick each off in both passes.",
        instead(LOSS, RELU) + instead(LOSS, RELU_BACK),
        instead(LOSS, RELU_BACK),
        instead(LOSS, RELU, f"if not self.normalization: {RUN_RELU}")
        + instead(LOSS, RELU_BACK, f"if not self.normalization: {RUN_RELU_BACK}"),
    ),
    Mistake(
        "layer-order",
        "the steps are in the wrong order or place",
        "Write out the class docstring's pattern for two hidden layers, and follow both of your"
        " passes along it.",
        instead(LOSS, RELU) + after(LOSS, AFFINE, RUN_RELU) + RELU_BACK_TOO_LATE,
        RELU_BACK_TOO_LATE,
        before(
            LOSS, "caches", "if self.use_dropout: X, _ = dropout_forward(X, self.dropout_param)"
        ),
        instead(LOSS, DROPOUT_BACK)
        + before(LOSS, AFFINE_BACK, f"if self.use_dropout: {RUN_DROPOUT_BACK}"),
        instead(LOSS, DROPOUT, f"if i == 1: {RUN_DROPOUT}")
        + instead(LOSS, DROPOUT_BACK, f"if i == 1: {RUN_DROPOUT_BACK}"),
    ),
    Mistake(
        "scores-are-probabilities",
        "test mode returns probabilities",
        "The softmax belongs to the loss. What comes out of the last affine step?",
        step(LOSS, {"early return": "np.exp(scores) / np.exp(scores).sum(1, keepdims=True)"}),
    ),
    Mistake(
        "norm-output-discarded",
        "the normalisation runs, but its output is not used",
        "Which array does the ReLU receive?",
        step(LOSS, {NORM: "h, OLD[1]"}),
    ),
    Mistake(
        "wrong-normalization",
        "the network runs another normalisation than it was asked for",
        "Where does your forward pass look at which normalisation was chosen?",
        instead(LOSS, "norm_forward", "norm_forward, norm_backward = NORMALIZATIONS['batchnorm']"),
    ),
    Mistake(
        "stays-in-train-mode",
        "the network never leaves training mode",
        "Each layer reads its mode from a dict. Is that the dict in which loss sets the mode?",
        step(LOSS, mode="'train'"),
    ),
    Mistake(
        "stays-in-test-mode",
        "after one test-mode call, the network does not go back to training",
        "A solver validates between epochs. What are the modes on the step after that?",
        step(LOSS, mode="'test' if y is None else self.dropout_param.get('mode', 'train')"),
    ),
    Mistake(
        "running-statistics-discarded",
        "the running statistics are lost between calls",
        "A layer stores its statistics in the dict that it is handed. Does that dict outlive the"
        " call?",
        norm_options("dict(self.bn_params[i - 1])"),
        norm_options("{'mode': mode}"),
    ),
    Mistake(
        "shared-bn-param",
        "the hidden layers share one bn_param",
        "Each layer has statistics of its own. How many different dicts does your list hold?",
        instead(INIT, "self.bn_params.append()", "self.bn_params = [{}] * i"),
    ),
    Mistake(
        "dropout-skipped-with-batchnorm",
        "dropout is skipped when there is normalisation",
        "The two options are independent. Does your code treat them as alternatives?",
        step(INIT, {"self.use_dropout": "OLD and not normalization"}),
    ),
    Mistake(
        "dropout-missing-in-backward",
        "the backward pass skips dropout",
        "Every step of the forward pass needs its step back. Tick them off.",
        instead(LOSS, DROPOUT_BACK),
    ),
    Mistake(
        "configuration-crash",
        "the network crashes with some of its options, and runs with others",
        "Follow the branch for these options by hand. Does each name and cache that it uses exist?",
        step(LOSS, {NORM_BACK: "norm_backward(dh, caches['norm', i + 1])"}),
        step(LOSS, {DROPOUT_BACK: "dropout_backward(dh, caches[i])"}),
    ),
    Mistake(
        "gamma-beta-gradients-swapped",
        "grads has the gradients of gamma and beta in each other's places",
        "In which order does the backward pass return its three results?",
        instead(
            LOSS,
            NORM_BACK,
            "dh, grads[f'beta{i}'], grads[f'gamma{i}'] = norm_backward(dh, caches['norm', i])",
        ),
    ),
    Mistake(
        "other-layers-backward",
        "the forward pass runs one normalisation, and the backward pass another's",
        "Where does your backward pass look at which normalisation was chosen?",
        [
            before(
                LOSS,
                NORM_BACK,
                "if self.normalization == 'layernorm':",
                "    z, gamma, (centred, std, _, _) = caches['norm', i]",
                f"    caches['norm', i], norm_backward = (centred, std, z, gamma), {backward}",
            )
            for backward in (
                "batchnorm_backward",
                "lambda d, c: ((d - d.mean(0) - z * (d * z).mean(0)) * gamma / std,"
                " (d * z).sum(0), d.sum(0))",
            )
        ],
    ),
]
