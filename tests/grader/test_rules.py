"""The seven rules of a grade hold over slips in three kits, and each can be seen to fail."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from grader.work import CATALOGUE, OTHER, REFERENCE, edited, lost

from normlab import catalogue, verify
from normlab.course import Course
from normlab.judge import Judge
from normlab.judge.handout_key import write_key
from normlab.judge.stored_key import StoredKey
from normlab.kit import Kit
from normlab.source.slips import doubled, unwritten
from normlab.submission import Submission
from normlab.verify import rules
from normlab.verify.line_accuracy import slips_in_parts

HERE = Path(__file__).resolve().parent
ATTENTION = Course(kit=Kit(HERE / "attention_kit"))
CLASS_STYLE = Course(kit=Kit(HERE.parents[1] / "examples/class_style"))
WORK = catalogue.load(ATTENTION.kit.root).reference
BUILT_IN = {
    "the reference": REFERENCE,
    "the second solution": OTHER,
    "node-by-node": CATALOGUE.sources("node-by-node/1"),
}

# The course, its groups of right solutions, and the size of the sample.
SAMPLES = {
    "built-in": (Course(), [{name: files} for name, files in BUILT_IN.items()], 6),
    "attention": (ATTENTION, rules.right_solutions(ATTENTION.kit), 12),
    "class style": (CLASS_STYLE, rules.right_solutions(CLASS_STYLE.kit), 6),
}


@pytest.fixture(scope="module", params=SAMPLES)
def findings(request, tmp_path_factory):
    course, solutions, size = SAMPLES[request.param]
    key = rules.HandoutKey(course.kit)
    if request.param != "built-in":  # whose key takes half a minute to write
        write_key(path := tmp_path_factory.mktemp("key") / "key.zip", course)
        key = StoredKey(path)
    cases = rules.sample(course, solutions, size)
    assert {case.solution for case in cases} == {name for group in solutions for name in group}
    with Judge(course) as judge, Judge(course, key=key) as handout:
        grader = rules.Grader(judge, handout)
        return [(task[0], rules.examine(grader, task)) for task in rules.tasks(cases)]


@pytest.mark.parametrize("rule", rules.RULES, ids=lambda rule: rule.test.__name__)
def test_a_rule_holds_over_a_sample_of_slips(findings, rule):
    count, breaches = rules.tally(rule, findings)
    # A sample this small may hold one of the slips that the search cannot put right.
    assert len(breaches) <= (rule.needed < 1), "\n".join(breaches)
    has_one_subject = not any(case.other for case, _ in findings)
    assert count > len(breaches) or (rule.number == 3 and has_one_subject)


def test_a_slip_in_attentions_backward_pass_costs_multihead_nothing():
    files = edited("dscores.T @ q * scale", "dscores.T @ q", files=WORK)
    with Judge(ATTENTION) as judge:
        assert judge.failing(Submission(files)) == ["attention", "multihead"]
        assert lost(judge.grade(Submission(files), "", 0)) == {"attention"}


@pytest.mark.parametrize("spoil", [doubled, unwritten])
@pytest.mark.parametrize("definition", ["batchnorm_forward", "FullyConnectedNet"])
@pytest.mark.parametrize("solution", BUILT_IN)
def test_spoiling_a_definition_moves_no_line(spoil, definition, solution):
    right = BUILT_IN[solution]
    spoilt = spoil(right, definition)
    (path,) = (path for path in right if spoilt[path] != right[path])
    compile(spoilt[path], path, "exec")
    for old, new in zip(right[path].split("\n"), spoilt[path].split("\n"), strict=False):
        assert old == new or not old.startswith(("def ", "class ", "    def "))


# From here on, each rule meets a sabotaged judge or a faulty kit.


def slip(text):
    """The slip in the attention kit's reference whose new statement is this."""
    return next(
        s for s in slips_in_parts(ATTENTION.kit, WORK, ATTENTION.parts) if s[0].text == text
    )


def case(text, second=None, other=None):
    first, definition, parts = slip(text)
    second = second and slip(second)[0]
    return rules.SlipCase("the reference", WORK, first, definition, parts[0], None, second, other)


IN_CLIP, IN_POOL = "factor = 0.5", "squares = (x)"


@pytest.fixture
def breach():
    """breach(number, case) is what a rule makes of a case."""
    with ExitStack() as stack:

        def test(number, case, course=ATTENTION, kind=Judge, key=None):
            key = key or rules.HandoutKey(course.kit)
            judges = map(stack.enter_context, (kind(course), Judge(course, key=key)))
            task = case, [rules.RULES[number - 1]]
            return rules.examine(rules.Grader(*judges), task).breaches[number]

        yield test


@pytest.fixture
def faulty(tmp_path):
    """faulty(checks) is the attention kit with other checks for `clip`."""

    def course(checks):
        root = shutil.copytree(ATTENTION.kit.root, tmp_path / "kit")
        path = root / "checks/__init__.py"
        text = path.read_text(encoding="utf-8").replace("\nPARTS =", FAULTY_CHECKS + "\nPARTS =")
        text = text.replace("[values(clip), inputs_unchanged(clip)]", checks)
        path.write_text(text, encoding="utf-8")
        return Course(kit=Kit(root))

    return course


FAULTY_CHECKS = """
from normlab import Failed, check
from normlab.kit.function import outputs

@check()
def lazy(t, subject):
    "anything goes"

@check(essential=True)
def runs(t, subject):
    "it returns some numbers"
    t.difference(outputs(subject, subject.inputs), "out")

@check()
def chancy(t, subject, seeds):
    "it is right, on some seeds"
    if t.seed[0] in seeds:
        t.expect(outputs(subject, subject.inputs))

def corner(draw):
    yield from clip_inputs(draw)
"""


def test_rule_1_reports_a_slip_that_costs_nothing(breach):
    lenient = replace(ATTENTION, waived=frozenset(["clip.values", "clip.inputs_unchanged"]))
    assert breach(1, case(IN_CLIP)) == ""
    assert breach(1, case(IN_CLIP), lenient) == "It fails clip, and costs nothing."


def test_rule_2_reports_a_judge_that_puts_nothing_right(breach):
    def hasty(course):
        judge = Judge(course)
        judge.locating = False
        return judge

    assert breach(2, case(IN_POOL)) == ""
    assert breach(2, case(IN_POOL), kind=hasty) == "It costs pool and masked_pool."


def test_rule_3_reports_a_check_that_unwritten_code_passes(breach, faulty):
    course = faulty("[values(clip), lazy(clip)]")
    assert "clip.lazy earns points" in breach(3, case(IN_POOL, other="clip"), course)


def test_rule_3_reports_a_judge_that_puts_a_parts_own_code_right(breach):
    class Generous(Judge):
        def grade(self, submission, *args):
            files = {k: v.replace("value * 2", "value") for k, v in submission.sources.items()}
            return super().grade(Submission(files), *args)

    assert "clip gets full marks" in breach(3, case(IN_POOL, other="clip"), kind=Generous)


@pytest.mark.parametrize("share, cost", [(0, 100), (1, 0)])
def test_rule_4_reports_two_faults_that_cost_too_much_or_too_little(breach, share, cost):
    class Erratic(Judge):
        def grade(self, *args):
            result = super().grade(*args)
            for check in result.checks if len(lost(result)) > 1 else ():
                check.score = share * check.max_score
            return result

    assert breach(4, case(IN_CLIP, IN_POOL), kind=Erratic).endswith(f"Both cost {cost}.")


def test_rule_5_reports_a_kit_whose_essential_check_compares_nothing(breach, faulty):
    course = faulty("[runs(clip), values(clip, corner)]")
    assert "doubled instead, clip loses 3.33 of 10" in breach(5, case(IN_CLIP), course)


def test_rule_5_reports_a_corner_that_costs_too_much(breach):
    class Harsh(Judge):
        def grade(self, *args):
            result = super().grade(*args)
            for check in result.checks:
                check.score *= check.part not in lost(result)
            return result

    unstable = case("weights = np.exp((scores))")
    assert breach(5, unstable) == ""
    assert "only corners, and costs 30" in breach(5, unstable, kind=Harsh)


def test_rule_6_reports_a_judge_that_ignores_waivers(breach):
    class Deaf(Judge):
        def grade(self, *args):
            self.course = replace(self.course, waived=frozenset())
            return super().grade(*args)

    assert "every check of clip waived, it costs 10" in breach(6, case(IN_CLIP), kind=Deaf)


@pytest.mark.parametrize(
    "seeds, complaint", [("p", "in a handout"), ("02468ace", "on one secret seed")]
)
def test_rule_7_reports_a_check_that_depends_on_the_seed(breach, faulty, seeds, complaint):
    course = faulty(f"[chancy(clip, {seeds!r})]")
    assert complaint in breach(7, case(IN_CLIP), course)


def test_verify_fails_by_a_rule_and_says_what_to_do(faulty, capsys):
    course = faulty("[runs(clip), values(clip, corner)]")
    assert not verify.run(course, 1, 1, ["clip"])
    printed = capsys.readouterr().out
    assert "WRONG: Rule 5." in printed and "essential=True" in printed
    assert "work.py, line " in printed and "attention" not in printed
    assert printed.count("WRONG") == 1 and printed.count(": held in ") == 7
