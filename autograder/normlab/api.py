"""The engine's public names. Import them from `normlab`."""

from .catalogue import (
    Convention,
    Edit,
    Mistake,
    Style,
    after,
    before,
    instead,
    returns,
    rewrite,
    step,
)
from .kit.backward import (
    Backward,
    backward_changes_nothing,
    backward_of,
    expect_repeatable,
    follows_reference,
    gradient_fault,
    gradient_probe,
    gradients,
    refuse_numerical,
    require_a_gradient,
    require_forward,
    require_output,
)
from .kit.check import Check, check
from .kit.code import Code, Instance
from .kit.compare import close, describe, same
from .kit.draw import PUBLIC_SEED, Draw
from .kit.function import (
    Arguments,
    Function,
    Inputs,
    Pass,
    expect_unchanged,
    inputs_unchanged,
    outputs,
    values,
)
from .kit.inspection import lines_of, reach
from .kit.layer import Layer, Setup, layer_gradients, layer_state, layer_values
from .kit.layout import Layout
from .kit.model import Built, Config, Model, passes
from .kit.model_checks import (
    expect_own_slope,
    initial_params,
    loss_gradients,
    loss_values,
    method_values,
    predictions,
)
from .kit.module import Module, Optimiser, module_state_dict
from .kit.parts import Part
from .kit.probe import Probe, Reading, probe
from .kit.sampling import distribution
from .kit.subject import Subject
from .kit.trial import Trial
from .kit.update import Update, steps, trajectory
from .kit.values import Array, listed, numbers
from .kit.verdicts import Blocked, Crashed, Failed, Tried, Unusable, Unwritten, Verdict, fail_on

__all__ = [
    # What is graded
    "Part", "Function", "Update", "Model", "Config", "Subject", "Backward", "backward_of", "Layout",
    "Layer", "Setup", "Module", "Optimiser",
    # Its inputs
    "Draw", "Array", "Arguments", "Inputs",
    # Ready-made checks
    "values", "gradients", "inputs_unchanged", "backward_changes_nothing", "steps",
    "initial_params", "predictions", "loss_values", "loss_gradients", "method_values",
    "distribution", "layer_values", "layer_state", "layer_gradients", "module_state_dict",
    # Checks of your own
    "check", "Check", "probe", "Probe", "Reading", "Trial", "Code", "Instance",
    "numbers", "close", "same", "describe", "listed", "lines_of", "reach", "PUBLIC_SEED",
    "Verdict", "Failed", "Unusable", "Crashed", "Blocked", "Unwritten", "Tried", "fail_on",
    # The pieces of the ready-made checks
    "outputs", "gradient_probe", "passes", "trajectory", "Pass", "Built",
    "require_forward", "require_output", "require_a_gradient",
    "gradient_fault", "follows_reference", "refuse_numerical",
    "expect_unchanged", "expect_repeatable", "expect_own_slope",
    # Mistakes, and right alternatives
    "Mistake", "Convention", "Style", "Edit",
    "step", "returns", "before", "after", "instead", "rewrite",
]  # fmt: skip
