"""Each field is saved, unsaved, refused or in conflict, and what was typed stays until settled."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from marking.markers import item_ids, total
from marking.tabs import (
    go,
    is_in,
    latency,
    new_tab,
    open_answer,
    poll_until,
    settled,
    shows,
    sign_in_again,
    visit,
)
from playwright.sync_api import expect

from normlab.record import rubric
from normlab.record.opening import opened
from normlab.record.totals import final_grade

QUICK_REFRESH = (
    "from normlab import cli; from normlab.marking import refresh;refresh.SECONDS = 0.1; cli.main()"
)


@pytest.fixture(scope="module")
def windows(chromium):
    return new_tab(chromium), new_tab(chromium)


@pytest.fixture
def tabs(windows):
    yield windows
    for tab in windows:
        tab.goto("about:blank")  # or it would go on asking a server that has stopped


@pytest.fixture
def kim(tabs, address):
    return sign_in_again(tabs[0], address, "Kim")


@pytest.fixture
def lee(tabs, address):
    return sign_in_again(tabs[1], address, "Lee")


def add_item(folder, points, comment):
    with opened(folder) as record:
        rubric.add(record, "hidden_bias", points, comment, "Uma")


def history(folder, student="ada"):
    with opened(folder) as record:
        return record.marks(student)


def test_two_markers_who_press_the_same_keys_end_with_what_both_meant(kim, lee, folder):
    open_answer(kim, "ada")
    open_answer(lee, "ada")
    kim.keyboard.type("12")
    is_in(kim, "saved")
    lee.keyboard.press("1")
    is_in(lee, "conflict")
    assert total(folder, "ada") == 85
    lee.keyboard.press("2")
    is_in(lee, "saved")
    assert total(folder, "ada") == 85 and history(folder)[-1].who == "Kim"


def test_a_conflict_during_a_comment_keeps_the_text_and_the_page(kim, lee, folder):
    open_answer(kim, "ada")
    open_answer(lee, "ada")
    lee.evaluate(latency(75, 75))
    kim.keyboard.press("2")
    is_in(kim, "saved")
    lee.keyboard.type("1cUnfortunately unclear", delay=30)
    expect(lee.locator("#mark")).to_have_attribute("data-state", "conflict")
    lee.keyboard.type(", but fun.\nn")
    expect(lee.get_by_role("alert")).to_contain_text("Settle that before you go on")
    expect(lee.locator("#mark textarea")).to_have_value("Unfortunately unclear, but fun.")
    assert total(folder, "ada") == 82

    lee.keyboard.press("<")
    go(lee, "n")
    assert total(folder, "ada") == 83
    assert history(folder)[-1].value.text == "Unfortunately unclear, but fun."
    # Kim is told too, without pressing a key, and has nothing unsaved to stay for.
    kim.clock.fast_forward(4000)
    expect(kim.locator("#mark .question")).to_contain_text("Lee has changed this meanwhile")
    go(kim, "q")


def test_a_refusal_stays_until_it_is_settled(kim, folder):
    visit(kim, "students/ada")
    kim.keyboard.type("o9o\na2\n")
    is_in(kim, "saved", "field-adjustment")
    is_in(kim, "refused", "field-override")
    kim.keyboard.press("q")
    expect(kim.get_by_role("alert")).to_contain_text("Not saved: Override. Settle")
    kim.get_by_role("link", name="Results").click()
    expect(kim.locator("#field-override .points")).to_have_value("9o")
    expect(kim.locator("#field-override .question")).to_contain_text("not a number")
    kim.get_by_role("button", name="Discard mine").click()
    expect(kim.get_by_role("alert")).to_be_hidden()
    kim.keyboard.type("cHalf")
    is_in(kim, "unsaved", "field-comment")
    with kim.expect_navigation():
        kim.get_by_role("link", name="Queue").click()
    assert [mark.field for mark in history(folder)] == ["adjustment", "comment"]


def test_an_item_never_takes_typed_points_away_unasked(kim, folder):
    add_item(folder, 0, "See the notes")
    add_item(folder, -1, "Rambles")
    open_answer(kim, "ada")
    kim.keyboard.type("p3.5\n3")
    is_in(kim, "saved")
    assert total(folder, "ada") == 83.5
    kim.keyboard.type("4nf")  # The f is meant for the next answer.
    expect(kim.get_by_role("alert")).to_contain_text("Settle")
    expect(kim.get_by_role("button", name="Keep 3.5")).to_be_visible()
    assert total(folder, "ada") == 83.5
    kim.get_by_role("button", name="Make it 2.5").click()
    is_in(kim, "saved")
    assert total(folder, "ada") == 82.5
    kim.keyboard.type("4<")
    is_in(kim, "saved")
    assert total(folder, "ada") == 82.5 and len(history(folder)[-1].value.items) == 1
    kim.keyboard.type("01")  # Zero and then an item has one reading.
    shows(kim, "3 out of 5")


def test_full_marks_give_only_the_items_that_fit(kim, folder):
    add_item(folder, 1.5, "Another way")
    open_answer(kim, "ada")
    kim.keyboard.press("f")
    is_in(kim, "saved")
    with opened(folder) as record:
        (mark,) = final_grade(record, "ada").questions
    assert (mark.points, [worth for worth, _ in mark.items], mark.missed) == (5, [3, 2], ())


def test_removing_an_item_asks_about_newer_marks_and_can_be_undone(kim, lee, folder):
    visit(kim, "questions/hidden_bias/")
    open_answer(lee, "ada")
    lee.keyboard.press("1")
    is_in(lee, "saved")
    asked, items = [], item_ids(folder)
    kim.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    with kim.expect_navigation():
        kim.get_by_role("button", name="Remove").first.click()
    assert asked == ["Take this item from the students who have it (1)?"]
    assert total(folder, "ada") is None

    lee.clock.fast_forward(4000)
    is_in(lee, "conflict")
    with kim.expect_navigation():
        kim.get_by_role("button", name="Restore").click()
    assert total(folder, "ada") == 83 and item_ids(folder) == items
    lee.keyboard.press("<")
    is_in(lee, "saved")


def test_a_held_override_is_settled_with_either_score(kim, folder, resubmit):
    for student, choice, code in ("ada", "Use the new score", 100), ("di", "Keep the override", 90):
        visit(kim, f"students/{student}")
        kim.keyboard.type("o90\n")
        is_in(kim, "saved", "field-override")
        resubmit(student, "A new answer.", fixed=True)
        kim.reload()
        kim.get_by_role("button", name=choice).click()
        is_in(kim, "saved", "field-override")
        with opened(folder) as record:
            grade = final_grade(record, student)
        assert (grade.code, grade.held) == (code, ())


def test_a_tab_keeps_its_name(kim, folder):
    other = kim.context.new_page()
    other.goto(f"{kim.url}marker")
    other.keyboard.type("Lee")
    go(other, "Enter")
    for tab, student in (kim, "ada"), (other, "di"):
        open_answer(tab, student)
        tab.keyboard.press("f")
        is_in(tab, "saved")
    assert [history(folder, student)[0].who for student in ("ada", "di")] == ["Kim", "Lee"]
    expect(kim.locator("#marker")).to_have_text("Kim")
    visit(kim, "students/bo")
    kim.get_by_role("button", name="Drop this student").click()
    expect(kim.get_by_role("button", name="Bring them back")).to_be_visible()
    expect(kim.locator("[name=marker]")).to_have_value("Kim")
    other.close()


def test_the_pages_say_while_a_bad_cell_keeps_the_files_out_of_date(tabs, serve, folder):
    _, address = serve(python=["-c", QUICK_REFRESH])
    kim = sign_in_again(tabs[0], address, "Kim")
    open_answer(kim, "ada")
    sheet = folder / "manual.csv"
    good = sheet.read_bytes()
    sheet.write_bytes(good.replace(b"\nada,", b"\nada,five"))
    poll_until(kim, kim.locator("#stale p").count)
    expect(kim.locator("#stale")).to_contain_text("'five' for ada")
    sheet.write_bytes(good)
    poll_until(kim, kim.locator("#stale p").is_hidden)
    expect(kim.locator("#stale")).to_be_empty()


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_mark_waits_for_room_on_the_disk(tabs, serve, folder):
    import resource

    server, address = serve()
    kim = sign_in_again(tabs[0], address, "Kim")
    open_answer(kim, "ada")
    _, most = usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (0, most))
    kim.keyboard.press("f")
    expect(kim.get_by_role("alert")).to_contain_text("disk")
    expect(kim.get_by_role("button", name="Try again now")).to_be_visible()
    expect(kim.locator("#mark")).to_have_attribute("data-state", "unsaved")
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, usual)
    kim.clock.fast_forward(1500)  # to the next try
    settled(kim)
    assert total(folder, "ada") == 85


def test_another_port_is_not_sent_the_token(kim, address):
    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_error(404)

    pages = kim.url
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, args=[0.01], daemon=True).start()
        kim.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        neighbour.shutdown()
    site, _, token = address.partition("?token=")
    assert heard and token not in "".join(heard)

    kim.goto(f"{site}students", wait_until="commit")  # An address typed by hand still works.
    kim.wait_for_url(f"{pages}students")


def test_a_comment_does_not_confirm_held_points(kim, folder, resubmit):
    open_answer(kim, "ada")
    kim.keyboard.press("f")
    is_in(kim, "saved")
    for query in "", "?member=0":
        resubmit("ada", f"Another answer{query}")
        open_answer(kim, "ada")
        kim.goto(kim.url + query)
        kim.keyboard.type("cHm.\n")
        is_in(kim, "saved")
        assert total(folder, "ada") is None and history(folder)[-1].value.text.endswith("Hm.")
        kim.keyboard.press("f" if query else "y")
        is_in(kim, "saved")
        assert total(folder, "ada") == 85


def test_changes_to_different_parts_of_a_mark_merge(kim, lee, folder):
    open_answer(kim, "ada")
    open_answer(lee, "ada")
    kim.keyboard.type("cGood")
    lee.keyboard.type("p3\n")
    is_in(lee, "saved")
    kim.keyboard.press("Enter")
    is_in(kim, "saved")
    assert (total(folder, "ada"), history(folder)[-1].value.text) == (83, "Good")
    lee.keyboard.press("f")
    is_in(lee, "saved")
    assert (total(folder, "ada"), history(folder)[-1].value.text) == (85, "Good")
    kim.keyboard.type("c!\n")
    is_in(kim, "conflict")  # Lee's ticks are shown first.
    kim.keyboard.press("<")
    is_in(kim, "saved")
    assert (total(folder, "ada"), history(folder)[-1].value.text) == (85, "Good!")


def test_a_comment_follows_a_resubmission(kim, folder, resubmit):
    open_answer(kim, "ada")
    kim.keyboard.type("fcTyped meanwhile")
    settled(kim)
    resubmit("ada", "A new answer.")
    kim.keyboard.press("Enter")
    is_in(kim, "conflict")
    expect(kim.locator("#mark .question")).to_contain_text("A new submission has replaced")
    go(kim, "<")
    expect(kim.locator("#answer")).to_contain_text("A new answer.")
    is_in(kim, "unsaved")
    kim.keyboard.press("Enter")
    is_in(kim, "saved")
    assert (total(folder, "ada"), history(folder)[-1].value.text) == (None, "Typed meanwhile")


def test_items_that_earn_nothing_ask_before_they_give_0(kim, folder):
    add_item(folder, 0, "See the notes")
    add_item(folder, -1, "Rambles")
    for student, keys, choice, points in ("ada", "3", "<", 80), ("di", "4", ">", 84):
        open_answer(kim, student)
        kim.keyboard.type(keys)
        expect(kim.locator("#mark .question")).to_contain_text("These items alone give 0")
        assert total(folder, student) is None
        kim.keyboard.press(choice)
        is_in(kim, "saved")
        assert total(folder, student) == points
