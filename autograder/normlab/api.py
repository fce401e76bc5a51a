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
from .kit.backward import Backward, backward_changes_nothing, backward_of, gradients
from .kit.check import Check, check
from .kit.code import Code, Instance
from .kit.compare import close, describe, same
from .kit.draw import Draw
from .kit.function import Arguments, Function, Inputs, inputs_unchanged, values
from .kit.model import Config, Model
from .kit.model_checks import initial_params, loss_gradients, loss_values, predictions
from .kit.parts import Part
from .kit.probe import Probe, Reading, probe
from .kit.subject import Subject
from .kit.trial import Trial
from .kit.update import Update, steps
from .kit.values import Array, numbers
from .kit.verdicts import Blocked, Crashed, Failed, Tried, Unusable, Unwritten, Verdict, fail_on
from .layout import Layout

__all__ = [
    # What is graded
    "Part", "Function", "Update", "Model", "Config", "Subject", "Backward", "backward_of", "Layout",
    # Its inputs
    "Draw", "Array", "Arguments", "Inputs",
    # Ready-made checks
    "values", "gradients", "inputs_unchanged", "backward_changes_nothing", "steps",
    "initial_params", "predictions", "loss_values", "loss_gradients",
    # Checks of your own
    "check", "Check", "probe", "Probe", "Reading", "Trial", "Code", "Instance",
    "numbers", "close", "same", "describe",
    "Verdict", "Failed", "Unusable", "Crashed", "Blocked", "Unwritten", "Tried", "fail_on",
    # Mistakes, and right alternatives
    "Mistake", "Convention", "Style", "Edit",
    "step", "returns", "before", "after", "instead", "rewrite",
]  # fmt: skip
