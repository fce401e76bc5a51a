"""Mistakes in batch norm and RMSNorm, and other right ways to write them."""

from normlab import Mistake, Style, after, before, instead, returns, step

INIT, MODULE = "BatchNorm1d.__init__", "BatchNorm1d.forward"
FORWARD, BACKWARD = "BatchNormFunction.forward", "BatchNormFunction.backward"
RMS = "RMSNorm.forward"

MISTAKES = [
    Mistake(
        "unbiased-variance",
        "the batch is normalised by the unbiased variance",
        "Which divisor do torch.var and torch.std use unless you tell them otherwise?",
        step(MODULE, {"var from x": "x.var(dim=0)"}),
        step(MODULE, {"var from x": "x.var(dim=0)", "unbiased": "var"}),
        step(FORWARD, var="x.var(dim=0)"),
    ),
    Mistake(
        "biased-running-variance",
        "running_var follows the variance with the divisor N",
        "The output and the buffer use different divisors. Which is for which?",
        step(MODULE, unbiased="var"),
    ),
    Mistake(
        "eval-ignored",
        "after eval(), the module still behaves as in training",
        "eval() only sets an attribute of the module. Where does your forward read it?",
        before(MODULE, "centred", "mean, var = x.mean(dim=0), x.var(dim=0, correction=0)"),
        # As if forward never read self.training:
        instead(INIT, "self.eps", "self.eps, self.train = eps, lambda mode=True: self"),
    ),
    Mistake(
        "momentum-swapped",
        "momentum is the weight of the old value",
        "In PyTorch, does a momentum of 0.1 make the running statistics move slowly or quickly?",
        step(INIT, {"self.momentum": "1 - momentum"}),
    ),
    Mistake(
        "batches-not-counted",
        "num_batches_tracked never moves",
        "Three buffers change with each training batch. How many do you change?",
        instead(MODULE, "self.num_batches_tracked"),
    ),
    Mistake(
        "eps-outside-root",
        "eps is added after the square root",
        "Is eps on the scale of a variance, or of a standard deviation?",
        step(MODULE, std="torch.sqrt(var) + self.eps"),
        step(FORWARD, std="torch.sqrt(var) + eps"),
        step(RMS, rms="torch.sqrt(mean_square) + self.eps"),
    ),
    Mistake(
        "eps-ignored",
        "the eps that was passed in has no effect",
        "What happens to an input of zeros, and to a caller who chooses another eps?",
        step(MODULE, std="torch.sqrt(var)"),
        step(FORWARD, std="torch.sqrt(var + 1e-5)"),
        step(RMS, rms="torch.sqrt(mean_square)"),
    ),
    Mistake(
        "mean-path-omitted",
        "dx treats the mean as a constant",
        "When one entry of x moves, what happens to the mean of its column?",
        step(BACKWARD, dx="(dz - through_var) / std"),
    ),
    Mistake(
        "variance-path-omitted",
        "dx treats the variance as a constant",
        "When one entry of x moves, what happens to the variance of its column?",
        step(BACKWARD, dx="(dz - through_mean) / std"),
    ),
    Mistake(
        "weight-skipped",
        "dx does not pass through weight",
        "What is the last thing that multiplies the normalised values in the forward pass?",
        step(BACKWARD, dz="dout"),
    ),
    Mistake(
        "gradient-averaged",
        "a parameter's gradient is averaged over the batch",
        "A parameter is used once for each example. How do the uses' gradients combine?",
        step(BACKWARD, dweight="OLD / len(dout)", dbias="OLD / len(dout)"),
    ),
    Mistake(
        "rms-centred",
        "RMSNorm subtracts the mean",
        "What should RMSNorm give for a vector whose entries are all 5?",
        step(RMS, mean_square="x.var(dim=-1, keepdim=True, correction=0)"),
        before(RMS, "mean_square", "x = x - x.mean(dim=-1, keepdim=True)"),
    ),
    Mistake(
        "rms-summed",
        "the squares are summed, and not averaged",
        "Should the size of the output depend on dim?",
        step(RMS, mean_square="(x**2).sum(dim=-1, keepdim=True)"),
    ),
    Mistake(
        "fixed-axes",
        "it works for only one number of axes",
        "Which axis is the last one, however many there are? Look at each dim, each transpose and"
        " each unpacked shape.",
        step(RMS, mean_square="(x**2).mean(dim=2, keepdim=True)"),
        step("causal_attention", scores="q @ k.transpose(1, 2) / math.sqrt(width)"),
        before("Block.forward", "normed", "batch, length, dim = x.shape"),
    ),
]

MORE_FORMS = {
    "detached-step": [
        step(MODULE, centred="x - mean.detach()"),
        step(RMS, rms="OLD.data"),
        step(RMS, z="torch.tensor(x.numpy()) / rms"),
        step("causal_attention", weights="OLD.detach()"),
        step("Block.forward", mixed="x.detach() + self.proj(attended)"),
    ],
    "in-place-step": [
        instead(MODULE, "centred", "x -= mean", "centred = x"),
        step(RMS, rms="torch.sqrt(mean_square + self.eps).mul_(1)"),
    ],
    "unregistered-tensor": [
        step("RMSNorm.__init__", {"self.weight": "torch.ones(dim, requires_grad=True)"}),
        step(INIT, {"self.bias": "torch.zeros(num_features)"}),
        instead(
            INIT,
            "self.register_buffer() from torch.ones",
            "self.running_var = torch.ones(num_features)",
        ),
    ],
    "keeps-the-graph": [
        step(MODULE, {"self.running_mean": "keep * self.running_mean + self.momentum * mean"}),
    ],
    "initial-values": [
        step("RMSNorm.__init__", {"self.weight": "nn.Parameter(torch.zeros(dim))"}),
    ],
    "borrowed-work": [
        returns(RMS, "torch.rms_norm(x, x.shape[-1:], self.weight, self.eps)"),
        after(FORWARD, "z", "z = nn.BatchNorm1d(len(bias), eps, affine=False)(x)"),
        instead(
            FORWARD,
            "ctx.save_for_backward()",
            "ctx.save_for_backward(z, std, weight)",
            "with torch.enable_grad():",
            "    ctx.x = x.detach().requires_grad_()",
            "    ctx.z = (ctx.x - ctx.x.mean(0)) / (ctx.x.var(0, correction=0) + eps).sqrt()",
        )
        + step(BACKWARD, dx="torch.autograd.grad(ctx.z, ctx.x, dz, retain_graph=True)[0]"),
    ],
}

ALTERNATIVES = [
    Style(
        "buffers-in-place",
        "the buffers are updated in place, with autograd off",
        instead(
            MODULE,
            "self.running_mean",
            "with torch.no_grad():",
            "    self.running_mean.lerp_(mean, self.momentum)",
        ),
    ),
    Style(
        "reciprocal-root",
        "it multiplies by rsqrt",
        step(MODULE, z="centred * torch.rsqrt(var + self.eps)"),
        step(RMS, z="x * torch.rsqrt(mean_square + self.eps)"),
    ),
    Style(
        "in-float32",
        "it computes in float32",
        before(RMS, "mean_square", "x = x.to(torch.float32)"),
        before(FORWARD, "mean", "x = x.float()"),
    ),
    Style(
        "from-parameter-gradients",
        "dx is made from dweight and dbias",
        step(BACKWARD, dx="weight / std * (dout - (dbias + z * dweight) / len(dout))"),
    ),
]
