"""The cost fits the fault, and a network pays for a fault in the part that introduces it."""

import pytest
from grader.work import REFERENCE, edited, feedback, lost, named, with_mistakes

from normlab import Blocked, Unusable, kit
from normlab.judge.backends import InProcess
from normlab.judge.live_key import LiveKey
from normlab.kit.code import Code
from normlab.kit.trial import Trial
from normlab.worker.loader import Package

KIT = kit.builtin()
KEY = LiveKey(KIT)
CHECKS = {part.check_id(check): check for part in KIT.parts.values() for check in part.checks}
NETS = ("fc_net", "fc_net_batchnorm", "fc_net_layernorm", "fc_net_dropout")
EXTENDING = [id for id, check in CHECKS.items() if check.extends]

W = "weight_scale * np.random.randn(dims[i - 1], dims[i])"
B = 'self.params[f"b{i}"] = np.zeros(dims[i])'
GAMMA, CAST = "np.ones(dims[i])", "value.astype(dtype) for"
DECAY = "grads[name] += self.reg * params[name]"
PENALTY = "loss += 0.5 * self.reg * float((params[name] ** 2).sum())"
PENALISED = '[f"W{i}" for i in range(1, last + 1)]'
PLAIN_ONLY = "if self.reg:", "if not self.normalization:"


def verdicts(files, *ids):
    """Of some checks on the code as it is, with nothing mended and nothing stood in for."""
    backend = InProcess(Package(files, KIT.layout.packages))
    trial = Trial(Code(backend, backend.submission), KEY, "seed")
    return {id: verdict for id in ids if (verdict := CHECKS[id].verdict(trial, id))}


def renamed(*texts, files=REFERENCE):
    """The files with each old text, all through the network, replaced by the new one after it."""
    text = files["fc_net.py"]
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return files | {"fc_net.py": text}


def unpassed(result):
    return {check.id for check in result.checks if check.status != "passed"}


FROM_ZERO = renamed('{i}"', '{i - 1}"', '{last}"', '{last - 1}"')


@pytest.mark.parametrize("name", KIT.parts)
def test_corners_hold_at_most_a_third(name):
    checks = KIT.parts[name].checks
    assert 3 * sum(c.weight for c in checks if not c.essential) <= sum(c.weight for c in checks)


def test_an_option_extends_the_very_checks_of_the_plain_network():
    assert len(EXTENDING) == 5
    for id in EXTENDING:
        assert CHECKS[id].extends is CHECKS[f"fc_net.{CHECKS[id].name}"]


@pytest.mark.parametrize(
    "old, new",
    [
        (DECAY, "grads[name] += self.reg * grads[name]"),
        (DECAY, "grads[name] = self.reg * params[name]"),
        (DECAY, "grads[name] = (grads[name] + self.reg * params[name]).T"),
        (DECAY, "grads[name] = None"),
        (DECAY, "pass"),
        (PENALTY, PENALTY.replace("+=", "=")),
        (PENALTY, PENALTY.replace("+=", "*=")),
        (PENALTY, "loss = loss + self.reg * params[name][:2, :2]"),
        (PENALISED, "params"),
        (PENALISED, PENALISED.replace("last + 1", "last")),
        (W, "weight_scale * np.random.randn(dims[i], dims[i - 1])"),
        (W, "np.random.randn(dims[i - 1], dims[i])"),
        (B, B.replace("zeros", "ones")),
        (B, B.replace("dims[i]", "dims[i - 1]")),
        (B, "pass"),
        (CAST, "None for"),
        (CAST, "value for"),
        ("[input_dim, *hidden_dims, num_classes]", "[input_dim, num_classes, *hidden_dims]"),
        ("range(1, self.num_layers + 1)", "range(1, self.num_layers)"),
    ],
)
def test_an_option_does_not_pay_for_a_slip_of_the_plain_network(old, new):
    files = edited(old, new)
    assert verdicts(files, "fc_net.initialisation", "fc_net.regularisation")
    assert not verdicts(files, *EXTENDING)


@pytest.mark.parametrize(
    "check, own, shared",
    [
        ("regularisation", (PENALISED, '[k for k in params if k[0] in "Wg"]'), (PENALTY, "pass")),
        ("regularisation", PLAIN_ONLY, (PENALTY, "pass")),
        ("regularisation", PLAIN_ONLY, (PENALISED, '["W1"] * last')),
        ("regularisation", PLAIN_ONLY, (PENALISED, f"2 * {PENALISED}")),
        (
            "regularisation",
            (PENALTY, f"{PENALTY} * (not self.normalization)"),
            ("0.5 * self", "self"),
        ),
        ("initialisation", (GAMMA, "np.zeros(dims[i])"), (B, B.replace("zeros", "ones"))),
        ("initialisation", (GAMMA, "np.ones(1)"), (B, B.replace("dims[i]", "dims[i - 1]"))),
    ],
)
def test_an_option_pays_for_its_own_fault_beside_a_shared_one(check, own, shared):
    id = f"fc_net_batchnorm.{check}"
    assert not verdicts(edited(*own), f"fc_net.{check}")
    assert verdicts(edited(*own), id) and verdicts(edited(*own, *shared), id)


@pytest.mark.parametrize(
    "own, shared",
    [
        ((GAMMA, "np.ones(dims[i - 1])"), (B, B.replace("dims[i]", "dims[i - 1]"))),
        (
            (DECAY, f"{DECAY}\n                loss += self.reg * bool(self.normalization)"),
            (PENALISED, PENALISED.replace("last + 1", "last")),
        ),
    ],
    ids=["initialisation", "regularisation"],
)
def test_a_fault_that_looks_like_the_plain_networks_is_seen_behind_it(
    grade, self_check, own, shared
):
    for run in grade, self_check:
        alone = [run(edited(*each), *NETS[:2]) for each in (own, shared)]
        both = run(edited(*own, *shared), *NETS[:2])
        assert [lost(each) for each in alone] == [{"fc_net_batchnorm"}, {"fc_net"}]
        assert unpassed(both) == unpassed(alone[0]) | unpassed(alone[1])


@pytest.mark.parametrize(
    "files, parts",
    [
        (FROM_ZERO, NETS[:1]),
        (renamed('f"W{', 'f"weight_{', 'f"b{', 'f"bias_{'), NETS[:1]),
        (renamed("gamma", "scale", "beta", "shift"), NETS[1:3]),
        (renamed('"gamma{i}"', '"gamma{i - 1}"'), NETS[1:3]),
        (renamed("gamma", "scale", files=FROM_ZERO), NETS[:3]),
    ],
    ids=["from zero", "weight", "scale", "gamma from zero", "both"],
)
def test_other_names_cost_only_the_initialisation(files, parts):
    found = verdicts(files, *(id for id in CHECKS if id.startswith("fc_net")))
    assert set(found) == {f"{part}.initialisation" for part in parts}
    assert {verdict.mistakes for verdict in found.values()} == {("misnamed-params",)}


def test_parameters_of_one_shape_are_told_apart_by_the_words_in_their_names():
    gamma, beta = (f'self.params[f"{name}{{i}}"] = np.' for name in ("gamma", "beta"))
    beta_first = renamed(f"{gamma}ones", f"{beta}zeros ", f"{beta}zeros(", f"{gamma}ones(")
    net = beta_first["fc_net.py"].replace('f"gamma', 'f"bn_gamma').replace('f"beta', 'f"bn_beta')
    found = verdicts(REFERENCE | {"fc_net.py": net}, "fc_net_batchnorm.scores")
    assert net.index('f"bn_beta') < net.index('f"bn_gamma') and not found


def test_any_model_is_judged_under_its_own_names(grade):
    text = REFERENCE["cnn.py"].replace('"b1"', '"bias"')
    assert unpassed(grade(REFERENCE | {"cnn.py": text}, "conv_net")) == {"conv_net.initialisation"}


def test_normalisation_outside_params_is_not_called_unwritten(grade):
    files = renamed(
        *(
            'self.params[f"gamma{i}"] =',
            "self.scale =",
            'self.params[f"beta{i}"] =',
            "self.shift =",
        ),
        *("gamma", "scale"),
    )
    assert "to write that" not in feedback(grade(files, "fc_net_batchnorm"))


@pytest.mark.parametrize(
    "part, files, unusable",
    [
        ("fc_net", edited(CAST, "None for"), True),
        ("fc_net", edited(W, f"{W}.T"), True),
        ("fc_net", with_mistakes("no-output-layer/1"), True),
        ("fc_net", with_mistakes("skips-dtype-cast/2"), False),
        ("fc_net", with_mistakes("initial-values/4"), False),
        ("fc_net", FROM_ZERO, False),
        ("fc_net_batchnorm", edited(GAMMA, "np.ones(dims[i - 1])"), True),
        ("conv_net", edited("np.zeros(num_classes)", "np.zeros(hidden_dim)"), True),
        ("conv_net", edited("np.zeros(num_classes)", "np.ones(num_classes)"), False),
    ],
)
def test_params_that_cannot_be_trained_are_unusable(part, files, unusable):
    (verdict,) = verdicts(files, f"{part}.initialisation").values()
    assert isinstance(verdict, Unusable) is unusable


@pytest.mark.parametrize(
    "part, form, check",
    [
        ("max_pool", "gradient-overwritten/4", "overlap_gradients"),
        ("sgd_momentum", "velocity-convention/1", "velocity"),
    ],
)
def test_a_fault_that_ordinary_use_hides_costs_one_corner(grade, self_check, part, form, check):
    for result in (grade(with_mistakes(form), part), self_check(with_mistakes(form), part)):
        assert unpassed(result) == {f"{part}.{check}"} and lost(result) == {part}
        assert named(result) == {form.partition("/")[0]}


def test_a_backward_pass_names_the_crash_that_it_waits_on():
    files = edited("std = np.sqrt(var + eps)", "std = sqrt(var + eps)")
    (verdict,) = verdicts(files, "batchnorm_backward.dx").values()
    assert isinstance(verdict, Blocked) and verdict.on == "batchnorm_forward"
    assert "NameError" in verdict.error.kinds
