"""Mistakes that only batch renorm, local response norm or PyTorch's batch norm invite."""

from normlab import Edit, Mistake, after, before, returns, step

RENORM, RENORM_BACKWARD = "batchrenorm_forward", "batchrenorm_backward"
TORCH = "batchnorm_torch_forward"
# Batch renorm's r and d, before they are limited.
R = "np.sqrt(var + eps) / running_std"
D = "(mean - running_mean) / running_std"


def r(value: str = R, limits: str = "1 / rmax, rmax") -> Edit:
    return step(RENORM, r=f"np.clip({value}, {limits})")


def d(value: str = D, limits: str = "-dmax, dmax") -> Edit:
    return step(RENORM, d=f"np.clip({value}, {limits})")


def window(near: str) -> Edit:
    """The window of one channel holds those for which this is true of their offset from it."""
    offset = before("window_sum", "near", "offset = channels - channels[:, None]")
    return offset + step("window_sum", near=near)


MISTAKES = [
    Mistake(
        "renorm-after-update",
        "r and d come from running statistics that this batch has already moved",
        "In which order do you correct the batch and update the statistics?",
        before(
            RENORM,
            "z",
            "running_mean = bn_param['running_mean']",
            "running_std = np.sqrt(bn_param['running_var'] + eps)",
            f"r = np.clip({R}, 1 / rmax, rmax)",
            f"d = np.clip({D}, -dmax, dmax)",
        ),
    ),
    Mistake(
        "renorm-limits",
        "r or d is not kept within its limits",
        "Each has a floor and a ceiling, which the caller may set. Write down all four.",
        step(RENORM, r=R, d=D),
        r(limits="-rmax, rmax"),
        step(RENORM, r=R),
        d(limits="0, dmax"),
        step(RENORM, d=D),
        step(RENORM, rmax="3", dmax="5"),
    ),
    Mistake(
        "renorm-correction",
        "r and d do not turn the batch's normalisation into the running one",
        "With no limits, training should give what test mode gives. Try your r and d on paper.",
        step(RENORM, z="(plain + d) * r"),
        step(RENORM, z="plain * r"),
        step(RENORM, r="1"),
        r("running_std / np.sqrt(var + eps)"),
        r("(var + eps) / running_std**2"),
        d("(running_mean - mean) / running_std"),
        d("(mean - running_mean) / np.sqrt(var + eps)"),
    ),
    Mistake(
        "renorm-dx-without-r",
        "r is missing from dx",
        "r is a constant in the backward pass. Does a constant factor drop out of a derivative?",
        after(RENORM_BACKWARD, "r", "r = 1"),
    ),
    Mistake(
        "renorm-differentiates-r-and-d",
        "the gradient flows through r and d",
        "That agrees with a numerical gradient, but the method depends on not doing it. What does"
        " the docstring say about r and d?",
        before(RENORM, "return", "r_free, d_free = (1 / rmax < r) & (r < rmax), abs(d) < dmax")
        + returns(RENORM, ..., "(OLD, plain, running_std, r_free, d_free)")
        + before(RENORM_BACKWARD, "r", "cache, plain, running_std, r_free, d_free = cache")
        + after(
            RENORM_BACKWARD,
            "dx",
            "dx += r_free * gamma / running_std * plain * (dout * plain).mean(axis=0)",
            "dx += d_free * gamma / running_std * dout.mean(axis=0)",
        ),
    ),
    Mistake(
        "lrn-alpha-over-n",
        "alpha is divided by n",
        "That is PyTorch's convention. Does AlexNet's layer take a sum of squares, or their mean?",
        step("lrn_forward", alpha="OLD / lrn_param.get('n', 5)"),
    ),
    Mistake(
        "lrn-window",
        "the window holds the wrong channels",
        "For n = 3, list the channels in the windows of channels 0 and 2. Then print yours.",
        window("abs(offset) <= n"),
        window("abs(offset) < n // 2"),
        window("abs(offset) <= (n + 1) // 2"),
        window("OLD & (offset != n // 2)"),
        window("OLD & (offset != 0)"),
        window("abs(offset - n // 2) <= n // 2"),
        window("(offset + n // 2) % len(channels) < n"),
    ),
    Mistake(
        "lrn-divisor",
        "the divisor is put together in another way",
        "Go through the docstring's divisor from the inside out: what is squared, and what is"
        " raised to beta?",
        step("lrn_forward", base="k + alpha * window_sum(x, n) ** 2"),
        step("lrn_forward", base="k + alpha * window_sum(abs(x), n)"),
        step("lrn_forward", out="x * base**beta"),
        step("lrn_forward", out="x / (k + (base - k) ** beta)"),
    ),
    Mistake(
        "lrn-dx-ignores-neighbours",
        "dx leaves out what an entry does to the divisors around it",
        "In whose windows does one entry lie? Each of those outputs moves when it does.",
        returns("lrn_backward", "dout / base**beta"),
        returns("lrn_backward", "dout / base**beta + 2 * alpha * x * dbase"),
    ),
    Mistake(
        "lrn-dx-chain-rule",
        "the path through the divisor has a wrong factor, sign or power",
        "Differentiate the power, the sum and the square one at a time.",
        returns("lrn_backward", "dout / base**beta + alpha * x * window_sum(dbase, n)"),
        step("lrn_backward", dbase="beta * dout * x / base ** (beta + 1)"),
        step("lrn_backward", dbase="-dout * x / base ** (beta + 1)"),
        step("lrn_backward", dbase="-beta * dout * x / base ** (beta - 1)"),
        step("lrn_backward", dbase="-beta * dout * x / base**beta"),
    ),
    Mistake(
        "torch-running-var-divisor",
        "running_var does not take the unbiased variance of a channel's M values",
        "PyTorch stores another variance than it normalises with. How many values has one channel?",
        step(TORCH, var="rows.var(axis=0)"),
        step(TORCH, var="rows.var(axis=0) * len(x) / max(len(x) - 1, 1)"),
    ),
    Mistake(
        "torch-accepts-one-value",
        "training accepts a single value per channel",
        "What would the unbiased variance of one value be?",
        step(TORCH, m="max(OLD, 2)"),
    ),
    Mistake(
        "ignores-track-running-stats",
        "track_running_stats=False is not followed in both modes",
        "Make a table of the two modes against the two settings. Which statistics does each use?",
        step(TORCH, tracking="True"),
        after(TORCH, "standardise()", "tracking = mode == 'train'"),
    ),
    Mistake(
        "torch-backward-after-test",
        "after a test-mode pass, the backward pass still follows the batch's statistics",
        "In test mode, does one entry of x affect any output but its own?",
        before("batchnorm_torch_backward", "dx", "saved = saved or (None, running_std, z, 0)"),
    ),
    Mistake(
        "cache-shares-gamma",
        "the cache holds the caller's own gamma",
        "An optimiser changes gamma in place. What then happens to the array in your cache?",
        returns(TORCH, ..., "(z, gamma, running_std, saved)"),
    ),
]
