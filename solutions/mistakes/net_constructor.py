"""Mistakes in the constructor of FullyConnectedNet.

They have no fixed numbers, so checks/network_init.py knows them by property.
"""

from normlab import Mistake, after, before, instead, step

INIT = "FullyConnectedNet.__init__"
W, B, GAMMA, BETA = (f"self.params[f'{name}{{i}}']" for name in ("W", "b", "gamma", "beta"))

MISTAKES = [
    Mistake(
        "gamma-beta-misplaced",
        "gamma and beta have the wrong size, or are on the wrong layers",
        "Which layers are normalised, and how many features has each of them?",
        step(INIT, {GAMMA: "np.ones(1)"}),
        step(INIT, {GAMMA: "np.ones(dims[i - 1])"}),
        after(
            INIT,
            B,
            "if normalization and i == self.num_layers:",
            f"    {GAMMA}, {BETA} = np.ones(dims[i]), np.zeros(dims[i])",
            "    self.bn_params.append({})",
        ),
    ),
    Mistake(
        "no-output-layer",
        "the last affine layer has no parameters",
        "How many affine steps has a network with two hidden layers, and how wide is the last?",
        step(INIT, i="range(1, self.num_layers)"),
    ),
    Mistake(
        "misnamed-params",
        "the keys of params are not the ones asked for",
        "The solver and the grader go by these names. Check their spelling, and count from 1.",
        instead(INIT, B, "self.params[f'B{i}'] = np.zeros(dims[i])"),
    ),
    Mistake(
        "changes-hidden-dims",
        "the constructor changes the caller's list",
        "A second network that is built from the same list would come out deeper. Why?",
        before(INIT, "dims", "hidden_dims.append(num_classes)")
        + step(INIT, dims="[input_dim, *hidden_dims]"),
    ),
    Mistake(
        "gamma-beta-missing",
        "params has no gamma and beta for this normalisation",
        "Under which values of the option does your constructor add them to params?",
        after(
            INIT,
            "self.params from dtype",
            "if normalization == 'layernorm':",
            "    self.params = {k: v for k, v in self.params.items() if k[1].isdigit()}",
        ),
    ),
    Mistake(
        "same-draw-for-each-layer",
        "the layers start with the same random numbers",
        "What does the generator do when it is seeded a second time?",
        before(INIT, W, "np.random.seed(0)"),
    ),
]

MORE_FORMS = {
    "initial-values": [
        step(INIT, {W: "np.random.randn(dims[i - 1], dims[i]) * np.sqrt(2 / dims[i - 1])"}),
        step(INIT, {W: "weight_scale * np.random.rand(dims[i - 1], dims[i])"}),
        step(INIT, {W: "weight_scale**2 * np.random.randn(dims[i - 1], dims[i])"}),
        step(INIT, {W: "1e-2 * np.random.randn(dims[i - 1], dims[i])"}),
        step(INIT, {B: "np.ones(dims[i])"}),
        step(INIT, {BETA: "np.ones(dims[i])"}),
        step(INIT, {GAMMA: "np.random.randn(dims[i])"}),
    ],
    "skips-dtype-cast": [instead(INIT, "self.params from dtype")],
}
