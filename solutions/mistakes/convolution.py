"""Mistakes in the convolution, the max pool and ThreeLayerConvNet."""

from normlab import Edit, Mistake, Style, after, before, instead, step

CONV, CONV_BACKWARD = "conv_forward_naive", "conv_backward_naive"
POOL, POOL_BACKWARD = "max_pool_forward_naive", "max_pool_backward_naive"
INIT, LOSS = "ThreeLayerConvNet.__init__", "ThreeLayerConvNet.loss"
OUTPUT = "out[:, :, i, j]"
PENALTY, DECAY = "loss from self.reg", "grads[name]"


def padded(arguments: str) -> Edit:
    return step(CONV, padded=f"np.pad(x, ((0, 0), (0, 0), {arguments})")


MISTAKES = [
    Mistake(
        "stride-ignored",
        "the windows lie one pixel apart, whatever the stride",
        "With stride 2, where does the window of the second output start?",
        [step(f, top="i", left="j") for f in (CONV, CONV_BACKWARD, POOL, POOL_BACKWARD)],
    ),
    Mistake(
        "rows-and-columns-swapped",
        "the rows and the columns of the windows have changed places",
        "Follow one index from its loop to the slice of x, and to the entry of the output.",
        [
            step(f, top="j * stride", left="i * stride")
            for f in (CONV, CONV_BACKWARD, POOL, POOL_BACKWARD)
        ],
    ),
    Mistake(
        "last-window-missing",
        "the last row and column of windows are left out",
        "A window of 3 on a side of 4 fits in how many places? Does your loop visit them all?",
        [step(f, rows="OLD - 1", columns="OLD - 1") for f in (CONV, POOL)],
    ),
    Mistake(
        "gradient-overwritten",
        "a gradient is assigned where it should be added to",
        "One entry can lie in several windows. What becomes of the earlier windows' share?",
        before(CONV_BACKWARD, "dpadded[place]", "dpadded[place] = 0"),
        before(CONV_BACKWARD, "dw from dout", "dw[...] = 0"),
        before(POOL_BACKWARD, "dx[place]", "dx[place] = 0"),
        before(POOL_BACKWARD, "dx[place]", "dx[place][winners] = 0"),
    ),
    Mistake(
        "filter-flipped",
        "the filter is flipped",
        "That is a convolution as mathematicians define it. Which pixel of a window does the"
        " docstring pair with the filter's top left entry?",
        step(CONV, {OUTPUT: "np.einsum('nchw,fchw->nf', window, w[:, :, ::-1, ::-1]) + b"}),
        after(CONV_BACKWARD, "w", "w = w[:, :, ::-1, ::-1]"),
    ),
    Mistake(
        "bias-added-many-times",
        "the bias is added inside the sum",
        "How many times does one output of yours receive its bias?",
        step(CONV, {OUTPUT: "OLD + b * (w[0].size - 1)"}),
        step(CONV, {OUTPUT: "OLD + b * (w.shape[1] - 1)"}),
    ),
    Mistake(
        "wrong-padding",
        "the padding is not a border of zeros on all four sides",
        "Pad one tiny image of ones, and print it.",
        padded("(pad, pad), (pad, pad)), 'edge'"),
        padded("(0, 2 * pad), (0, 2 * pad))"),
    ),
    Mistake(
        "padding-not-removed",
        "dx is not cut back to the pixels of x",
        "Which rows and columns of the padded image are the real ones, for any pad?",
        step(CONV_BACKWARD, dx="dpadded"),
        step(CONV_BACKWARD, dx="dpadded[:, :, 1:-1, 1:-1]"),
        step(CONV_BACKWARD, dx="dpadded[:, :, 1 : 1 + OLD.shape[2], 1 : 1 + OLD.shape[3]]"),
        step(CONV_BACKWARD, dx="dpadded[:, :, : -2 * pad or None, : -2 * pad or None]"),
    ),
    Mistake(
        "empty-without-padding",
        "dx is empty when there is no padding",
        "Minus zero is zero. Where does your slice end when pad is 0?",
        step(CONV_BACKWARD, dx="dpadded[:, :, pad:-pad, pad:-pad]"),
    ),
    Mistake(
        "pool-not-a-maximum",
        "an output is not the largest entry of its own channel's window",
        "Work out one window by hand, with entries that are all negative, and two channels.",
        step(POOL, {OUTPUT: "window.mean(axis=(2, 3))"}),
        step(POOL, {OUTPUT: "np.maximum(OLD, 0)"}),
        step(POOL, {OUTPUT: "window.max(axis=(1, 2, 3))[:, None]"}),
    ),
    Mistake(
        "pool-stride-is-size",
        "the stride and the size of the window are taken to be equal",
        "They often are, but need not be. Which says where a window ends, and which how many fit?",
        before(POOL, "window", "height = width = stride"),
        before(POOL_BACKWARD, "place", "height = width = stride"),
        step(POOL, rows="x.shape[2] // height", columns="x.shape[3] // width"),
    ),
    Mistake(
        "pool-gradient-misrouted",
        "the gradient does not go to the largest entry of each window alone",
        "Nudge an entry that is not its window's largest. Does any output move?",
        step(POOL_BACKWARD, winners="np.ones(x[place].shape)"),
        step(POOL_BACKWARD, {"dx[place]": "share[:, :, None, None]"}),
        step(POOL_BACKWARD, {"dx[place]": "winners"}),
        step(POOL_BACKWARD, {"dx[place]": "OLD * x[place]"}),
    ),
]

ALTERNATIVES = [
    Style(
        "pool-before-relu",
        "the pool comes before the ReLU, which gives the same numbers",
        instead(LOSS, "maps_cache", "active = maps")
        + after(LOSS, "pool_cache", "pooled, maps_cache = relu_forward(pooled)")
        + before(LOSS, "dactive", "dpooled = relu_backward(dpooled, maps_cache)")
        + step(LOSS, dmaps="dactive"),
    ),
    Style(
        "naive-conv-net",
        "the network is built on the naive layers",
        before(
            LOSS,
            "conv_param",
            "from .layers import conv_backward_naive as conv_backward_fast",
            "from .layers import conv_forward_naive as conv_forward_fast",
        ),
    ),
]

MORE_FORMS = {
    "relu-missing": [
        instead(LOSS, "features", "features = hidden") + step(LOSS, dhidden="dfeatures"),
        instead(LOSS, "active", "active = maps") + step(LOSS, dmaps="dactive"),
        step(LOSS, dhidden="dfeatures"),
    ],
    "relu-on-scores": [
        after(LOSS, "scores", "scores, gate = relu_forward(scores)")
        + after(LOSS, "dscores", "dscores = relu_backward(dscores, gate)"),
    ],
    "l2-skips-a-layer": [step(LOSS, name=names) for names in ("['W2', 'W3']", "['W1', 'W2']")],
    "l2-on-other-parameters": [step(LOSS, name="params")],
    "l2-without-half": [
        step(LOSS, {PENALTY: "2 * OLD", DECAY: "2 * OLD"}),
        step(LOSS, {PENALTY: "2 * OLD"}),
    ],
    "l2-loss-gradient-disagree": [
        instead(LOSS, PENALTY),
        instead(LOSS, DECAY),
        step(LOSS, {DECAY: "2 * OLD"}),
        step(LOSS, {DECAY: "OLD.sum()"}),
    ],
    "option-ignored": [instead(LOSS, PENALTY) + instead(LOSS, DECAY)],
    "initial-values": [
        step(INIT, {"self.params['W1']": "np.random.randn(*filters)"}),
        step(INIT, {"self.params['W2']": "weight_scale * np.random.rand(pooled, hidden_dim)"}),
        step(INIT, {"self.params['b3']": "np.ones(num_classes)"}),
    ],
    "skips-dtype-cast": [instead(INIT, "self.params from dtype")],
    "changes-its-input": [before(CONV_BACKWARD, "return", "dout *= 2")],
}
