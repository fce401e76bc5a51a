"""The mistakes that the engine's own checks name, in every kit."""

from .changes import Mistake

# The summary and the hint of each.
WORDING = {
    "forgets-to-return": (
        "the function ends without returning a result",
        "What does a Python function give back when it runs off its end?",
    ),
    "changes-its-input": (
        "it overwrites an array that belongs to the caller",
        "An augmented assignment on an array, such as -= or *=, writes into that very array.",
    ),
    "changes-the-cache": (
        "the backward pass overwrites something in the cache",
        "An augmented assignment on a cached array changes it for the next caller too.",
    ),
    "cache-mismatch": (
        "a cache is unpacked into more or fewer names than it has items",
        "Put the line that packs the cache beside the line that unpacks it.",
    ),
    "cache-order": (
        "the cache is unpacked in another order than it was packed",
        "Put the line that packs the cache beside the line that unpacks it, name by name.",
    ),
    "cached-array-overwritten": (
        "something that the forward pass saved is overwritten afterwards",
        "A cache holds the array itself, and not a copy. What writes into that array afterwards?",
    ),
    "numerical-backward": (
        "the gradient is measured, and not derived",
        "That takes a forward pass for every entry. The chain rule needs none.",
    ),
    "initial-values": (
        "a parameter starts at the wrong values",
        "Compare each kind of parameter with the constructor's docstring.",
    ),
    "skips-dtype-cast": (
        "the parameters do not have the dtype that was asked for",
        "What type does numpy give a new array, and where does your constructor use dtype?",
    ),
    "detached-step": (
        "a step is cut off from autograd, so the output is right and a gradient is not",
        "Autograd sees a constant in whatever passes through .detach(), .data, .item(), numpy,"
        " torch.tensor(...) or no_grad. Which value on the way to the output does?",
    ),
    "in-place-step": (
        "a step overwrites a tensor that autograd still needs",
        "Operators such as += and methods that end in _ write into the tensor itself. Only an"
        " optimiser should do that to a parameter, and only with autograd switched off.",
    ),
    "unregistered-tensor": (
        "a tensor is not registered with its module, or not as what it is",
        "An optimiser trains only a module's parameters, and a state_dict saves only those and its"
        " buffers. A plain attribute or a Python list is neither.",
    ),
    "keeps-the-graph": (
        "a running statistic holds on to the autograd graph",
        "Then every batch so far stays in memory. Should a gradient ever flow through it?",
    ),
    "borrowed-work": (
        "PyTorch does the work that this part asks of you",
        "The docstring says what you may not use, by any name or route.",
    ),
}


class GeneralMistake(Mistake):
    """A mistake that a check detects directly, so it needs no form. A kit may add some as tests."""

    def __init__(self, id: str) -> None:
        self.id, (self.summary, self.hint) = id, WORDING[id]
        self.keep_numbers, self.edits = False, []
