"""The marking pages, through Flask's test client."""

import json
import re

import pytest
from marking.markers import OURS, QUESTION, Page, item_ids, total

from normlab import kit
from normlab.classroom import publish
from normlab.course import Course
from normlab.course.questions import questions
from normlab.errors import UserError
from normlab.marking import kit_notes, overview
from normlab.marking.access import COOKIE
from normlab.record.opening import opened
from normlab.record.store import database
from normlab.record.totals import final_grade
from normlab.similarity.alignment import align
from normlab.systems.identity import HandIn, Identity


def shared_answer(marker):
    return marker.open(marker.answer_of("bo").address.partition("?")[0])


def test_every_link_leads_to_a_page_in_which_students_text_stays_text(kim):
    kim.save(kim.open("/students/ada"), "field-comment", text="<script>alert(2)</script>")
    waiting, seen, escaped = {"/"}, set(), 0
    while waiting:
        seen.add(address := waiting.pop())
        response = kim.get(address)
        assert response.status_code == 200, address
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        if response.mimetype == "text/html":
            page = Page(response, kim.root)
            assert "<script>alert" not in page.html and "<img src=x" not in page.html, address
            escaped += "&lt;script&gt;alert" in page.html
            # Sorting, filtering and stepping give no end of addresses for the same few pages.
            waiting |= {a for a in page.links if "?" not in a and a[0] == "/"} - seen
        response.close()
    assert {
        "/results",
        "/markers",
        "/students/flo%20%231",
        "/students/ada/report",
        "/pictures/plot.png",
    } <= seen
    assert escaped >= 15


def test_nothing_is_served_without_the_token(app, keys, kim):
    stranger = app.test_client()
    for address in "/", "/students/ada", "/pictures/plot.png", "/?token=wrong", "/?token=é":
        for root in "", kim.root:
            response = stranger.get(root + address)
            assert response.status_code == 401 and (kim.root in response.text) == bool(root)
            assert "ada" not in response.text.replace(kim.root, "")
    override = f"{kim.root}/students/ada/marks/override"
    assert stranger.post(override, headers=OURS).status_code == 401
    stranger.set_cookie(COOKIE, keys.token)
    assert stranger.get("/students/ada").status_code == 401
    ticket = keys.ticket()
    assert app.test_client().get(f"/?token={ticket}").status_code == 302
    assert app.test_client().get(f"/?token={ticket}").status_code == 401


@pytest.mark.parametrize(
    "headers",
    [{}, {"Origin": "null"}, {"Origin": "http://localhost:9"}]
    + [{"Host": "elsewhere.test", "Origin": "http://elsewhere.test"}],
)
def test_other_origins_and_hosts_are_refused(kim, folder, headers):
    form = kim.open("/students/ada").forms["field-override"]
    response = kim.post(form["action"], headers, **form, points="100")
    assert response.status_code == 403
    with opened(folder) as record:
        assert record.marks("ada") == []


def test_an_answer_is_shown_with_its_formula_plot_and_model_answer(kim):
    page = kim.answer_of("ada")
    assert "<mfrac>" in page.html and "/pictures/plot.png" in page.links
    assert "subtracts the column's mean" in page.text
    assert "never run" not in page.text and "never run" in kim.answer_of("di").text
    assert "could not be read. The zip is corrupt" in kim.answer_of("flo%20%231").text


def test_identical_words_do_not_hide_an_experiment_that_was_never_run(kim, folder, resubmit):
    with opened(folder) as record:
        record.remember(course=Course(questions={"learning_rate": 5}).dumps(folder))
    resubmit("bo", "The same.", "learning_rate")
    resubmit("cy", "The same.", "learning_rate", not_run=True)
    address = kim.open("/questions/learning_rate/students/bo").address.partition("?")[0]
    assert "never run by 1 of these 2" in kim.open(address).text


def test_identical_answers_are_marked_once_and_follow_their_items(kim, folder):
    first, _ = item_ids(folder)
    assert kim.save(shared_answer(kim), item=first).status_code == 200
    assert (total(folder, "bo"), total(folder, "cy"), total(folder, "ada")) == (83, 83, None)
    kim.save(kim.open(f"{QUESTION}/"), f"item-{first}", points="2,5", text="Reworded")
    assert (total(folder, "bo"), total(folder, "cy")) == (82.5, 82.5)
    assert "Reworded" in kim.open("/students/cy/report").text


def test_a_group_mark_replaces_a_single_one_only_when_asked_to(kim, folder):
    kim.save(kim.answer_of("bo"), points="1")
    page = shared_answer(kim)
    kim.save(page, points="4")
    assert (total(folder, "bo"), total(folder, "cy")) == (81, 84)
    page = kim.open(page.address.replace("member=1", "all"))
    assert "in place of the different marks" in page.text
    kim.save(page, points="5")
    assert (total(folder, "bo"), total(folder, "cy")) == (85, 85)


def test_two_markers_are_sent_to_different_answers_and_never_overwrite(kim, lee, folder):
    assert kim.open(f"{QUESTION}/next").address != lee.open(f"{QUESTION}/next").address
    first, second = kim.answer_of("ada"), lee.answer_of("ada")
    assert "Kim has this answer open too" in second.text
    lee.save(second, points="2")
    refusal = kim.save(first, points="5")
    assert refusal.status_code == 409 and "Léa has changed this" in refusal.json["error"]
    assert total(folder, "ada") == 82


def test_a_mark_that_is_sent_twice_is_saved_once(kim, folder):
    for page in kim.answer_of("ada"), kim.answer_of("bo"):
        assert kim.save(page, points="2").json == kim.save(page, points="2").json
    with opened(folder) as record:
        assert [len(record.marks(student)) for student in ("ada", "bo")] == [1, 1]


def test_marking_resumes_at_what_is_left_and_ends_at_the_queue(kim):
    marked = set()
    while "mark" in (page := kim.open(f"{QUESTION}/next")).forms:
        assert page.address not in marked
        marked.add(page.address)
        kim.save(page, points="1")
    assert len(marked) == 5
    assert "is marked." in page.text and "5 of 6" in page.text and "zip is corrupt" in page.text


def test_a_resubmitted_answer_waits_for_its_mark_to_be_confirmed(kim, folder, resubmit):
    stale = kim.answer_of("ada")
    kim.save(stale, points="2")
    resubmit("ada", "A new answer.")
    assert kim.save(stale, points="3").status_code == 409
    assert total(folder, "ada") is None and "has changed since" in kim.open("/").text
    page = kim.answer_of("ada")
    assert "A new answer." in page.text and "Confirm" in page.text
    kim.save(page, points="2")
    assert total(folder, "ada") == 82


@pytest.mark.parametrize("typed", ["five", "6", "-1", "nan", "1e999", "1,000.5"])
def test_points_that_cannot_be_meant_are_refused(kim, folder, typed):
    refusal = kim.save(kim.answer_of("ada"), points=typed)
    assert refusal.status_code == 400 and "number" in refusal.json["error"]
    assert total(folder, "ada") is None


def test_a_students_page_has_the_faulty_line_and_the_history(kim, folder):
    kim.save(kim.answer_of("ada"), points="5")
    page = kim.open("/students/ada")
    assert '<code data-line="3" class="faulty"' in page.html and "my_layers.py" in page.text
    kim.save(page, "field-override", points="90")
    kim.save(page, "field-adjustment", points="−2")
    assert total(folder, "ada") == 93
    history = kim.open("/students/ada").text.partition("History of marks")[2]
    assert history.count("Kim") == 3 and "override 90" in history


def test_the_class_list_sorts_and_searches(kim):
    def listed(query):
        return kim.open(f"/students?{query}").text.partition("Total")[2].split()[0]

    assert [listed(query) for query in ("", "order=student", "find=CY")] == ["flo", "ada", "cy"]


def test_every_built_in_question_has_a_model_answer_and_a_rubric_that_adds_up():
    builtin = kit.builtin()
    for name in questions(builtin.notebooks):
        assert kit_notes.model_answer(builtin, name), name
        for worth in 1, 2.5, 10:
            shares = [share for share, _ in kit_notes.starting_rubric(builtin, name, worth)]
            assert len(shares) > 1 and round(sum(shares), 6) == worth, name


def test_a_kit_needs_no_rubric_and_is_told_of_a_wrong_one(tmp_path):
    own, file = kit.Kit(tmp_path), tmp_path / "solutions" / "rubric.toml"
    assert kit_notes.starting_rubric(own, "why", 4) == [] and not kit_notes.model_answer(own, "why")
    file.parent.mkdir()
    file.write_text('[why]\n"Right" = 2\n"Rambles" = -1\n', encoding="utf-8-sig")
    assert kit_notes.starting_rubric(own, "why", 4) == [(4, "Right"), (-2, "Rambles")]
    for wrong in '[why]\n"Right" = "2"', '[why]\n"Rambles" = -1', "why.x = nan", "why = 2", "[why":
        file.write_text(wrong, encoding="utf-8")
        with pytest.raises(UserError, match="rubric.toml"):
            kit_notes.starting_rubric(own, "why", 4)


def test_the_last_answer_goes_to_one_marker(kim, lee):
    for student in "ada", "di", "ed", "flo%20%231":
        kim.save(kim.answer_of(student), points="1")
    last = kim.open(f"{QUESTION}/next")
    page = lee.open(f"{QUESTION}/next")
    assert "mark" not in page.forms and "Other markers have" in page.text
    assert last.address in page.links


def test_next_unmarked_finds_the_one_of_a_group_who_was_unmarked(kim, folder):
    for student in "ada", "di", "ed", "flo%20%231":
        kim.save(kim.answer_of(student), points="1")
    kim.save(shared_answer(kim), points="2")
    kim.save(kim.answer_of("cy"), points="")
    page = kim.open(f"{QUESTION}/next")
    assert "Not marked yet" in page.text and "by Kim" not in page.text
    kim.save(page, points="3")
    assert (total(folder, "bo"), total(folder, "cy")) == (82, 83)
    assert "is marked." in kim.open(f"{QUESTION}/next").text


def test_an_item_is_not_removed_from_more_students_than_its_remover_knew(kim, lee, folder):
    first, _ = item_ids(folder)
    form = kim.open(f"{QUESTION}/").forms[f"item-{first}"]
    lee.save(lee.answer_of("ada"), item=first)
    refusal = kim.post(f"{form['action']}/remove", seen=form["seen"], holders=0)
    assert refusal.status_code == 409 and total(folder, "ada") == 83


def test_students_have_not_missed_an_item_that_came_after_their_mark(kim, folder, monkeypatch):
    first, second = item_ids(folder)
    kim.save(kim.answer_of("ada"), item=[first, second])
    kim.save(kim.answer_of("di"), item=first)
    monkeypatch.setattr(database, "now", lambda: "2999-01-01T00:00:00+00:00")
    kim.post(f"{QUESTION}/rubric", points="1.5", text="Another way")
    kim.save(kim.answer_of("bo"), item=[first, second])
    kim.save(kim.answer_of("ed"), item=first)
    with opened(folder) as record:
        marked = {id: final_grade(record, id).questions[0] for id in ("ada", "bo", "di", "ed")}
    missed = {id: [worth for worth, _ in mark.missed] for id, mark in marked.items()}
    assert missed == {"ada": [], "bo": [], "di": [2], "ed": [2, 1.5]}


def test_a_comment_reaches_the_student_as_it_was_typed_with_its_formulas(kim, folder):
    words = "5\xa0% \u0645\u06cc\u200c\u0634\u0648\u062f \U0001f469\u200d\U0001f52c a*b*c $5 or $6"
    comment = f"{words}\tand $\\frac{{a}}{{b}}$"
    kim.save(kim.answer_of("ada"), points="1", text=comment)
    kim.save(kim.open("/students/ada"), "field-comment", text=comment)
    for page in kim.answer_of("ada"), kim.open("/students/ada"):
        assert f">{comment}</textarea>" in page.html
    report = kim.open("/students/ada/report").html
    assert report.count(words) == report.count("<mfrac>") == 3
    with publish.settled(folder):
        notebook = json.loads((folder / "students/ada/report.ipynb").read_bytes())
    outputs = [out["data"]["text/html"] for c in notebook["cells"] for out in c.get("outputs", [])]
    # A notebook's viewer draws formulas anywhere but in <pre>.
    assert re.sub("(?s)<pre.*?</pre>", "", "".join(map("".join, outputs))).count(words) == 3


def test_a_held_override_offers_both_scores_and_each_attempt_has_its_own_losses(kim, resubmit):
    kim.save(kim.open("/students/ada"), "field-override", points="90")
    assert re.search(r"ada [^|]*? override 90", kim.open("/students?find=ada").text)
    resubmit("ada", "A new answer.", fixed=True)
    page = kim.open("/students/ada")
    assert "attempt 1, which earned 80. The latest attempt earns 100." in page.text
    assert "Use the new score, 100" in page.text and "Keep the override, 90" in page.text
    assert "−20" not in page.text
    (earlier,) = [link for link in page.links if "attempt=" in link]
    assert "−20" in kim.open(earlier).text.partition("Your decisions")[0]


def test_a_students_page_has_the_time_of_handing_in_and_the_extension(kim, folder, resubmit):
    late = {"due": "2026-03-06 23:59:00", "zone": "Europe/Berlin", "percent_per_day": 10}
    course = Course(questions={"hidden_bias": 5}, late_table=late | {"extensions": {"Ada": 2}})
    with opened(folder) as record:
        record.remember(course=course.dumps(folder))
    resubmit("ada", "Late.", identity=Identity(submitted="2026-03-07T09:15:00Z"))
    page = kim.open("/students/ada")
    assert "Due 2026-03-06 23:59 CET, extended to 2026-03-08 23:59 CET." in page.text
    assert "2026-03-07 10:15 CET" in page.text
    assert "extended" not in kim.open("/students/bo").text
    with opened(folder) as record:
        worksheet = HandIn(
            record.student("bo").digest, ("2026-03-09T08:00:00",), False, "2026-03-10T12:00:00"
        )
    resubmit("bo", "The mean cancels it.", identity=Identity(hand_in=worksheet))
    page = kim.open("/students/bo")
    assert "extended to 2026-03-10 12:00 CET" in page.text and "2026-03-09 08:00 CET" in page.text


def test_a_total_above_full_marks_is_remarked_on(kim):
    kim.save(kim.answer_of("ada"), points="5")
    for adjustment, remarked in ("20", False), ("21", True):
        kim.save(kim.open("/students/ada"), "field-adjustment", points=adjustment)
        for address in "/", "/students", "/students/ada":
            assert ("above full marks" in kim.open(address).text.lower()) == remarked


def test_a_student_is_dropped_and_brought_back(kim, folder):
    def listed():
        publish.refresh(folder)
        return "\nada," in (folder / "grades.csv").read_text(encoding="utf-8")

    kim.save(kim.answer_of("ada"), points="5")
    assert listed()
    kim.save(kim.open("/students/ada"), "drop")
    assert not listed() and "Dropped: ada." in kim.open("/students").text
    kim.save(kim.open("/students/ada"), None)
    assert listed() and total(folder, "ada") == 85


def test_similar_lines_share_a_row_whatever_their_names():
    left = ["mean = x.mean(axis=0)", "", "# spread", "var = x.var(0) + 1e-5", "return var"]
    right = ["m = a.mean(axis=1)  # why", "v = a.var(0) + 1e-8", "v *= 1", "return v"]
    rows = align(left, right)
    assert [(row.left, row.right) for row in rows if row.matches] == [(0, 0), (3, 1), (4, 3)]
    assert [row.left for row in rows] == [0, 1, 2, 3, None, 4]


def test_others_can_write_while_the_results_are_summed_up(folder, monkeypatch):
    def interrupted(results, max_score):
        first = next(results)
        with opened(folder) as other:
            other.db.execute("PRAGMA busy_timeout = 0")
            other.set_dropped("bo", True)
            other.erase("bo")
        return [result.student for result in (first, *results)]

    monkeypatch.setattr(overview, "ClassSummary", interrupted)
    with opened(folder) as record:
        assert overview.ClassCache(record).summary == ["ada", "cy", "di", "ed", "flo #1"]
