"""The real command, in a real browser."""

import csv
from urllib.parse import urlsplit

from marking.tabs import go, open_answer, settled, shows, sign_in
from playwright.sync_api import expect

from normlab.classroom import publish
from normlab.record.opening import opened
from normlab.record.totals import final_grades


def test_two_markers_by_keyboard_and_a_killed_server_lose_no_mark(browser, serve, folder):
    server, address = serve()
    kim, lee = sign_in(browser, address, "Kim"), sign_in(browser, address, "Lee")

    # Each is sent to another answer.
    go(kim, "n")
    go(lee, "n")
    assert kim.url != lee.url

    # On the same answer, the second is refused, sees both marks, and can then change the first.
    open_answer(kim, "ada")
    open_answer(lee, "ada")
    kim.keyboard.type("1cNice.\n")
    shows(kim, "3 out of 5")
    settled(kim)
    lee.keyboard.type("p1.5\n")
    expect(lee.locator("#mark .question")).to_contain_text("Kim has changed this meanwhile.")
    expect(lee.locator("#mark .points")).to_have_value("1.5")
    shows(lee, "Marked by Kim")
    lee.keyboard.type(">2")
    shows(lee, "5 out of 5")

    # A new item is given to the answer that it was added beside.
    open_answer(lee, "di")
    lee.keyboard.type("aA fair try")
    lee.keyboard.press("Tab")
    lee.keyboard.type("0.5\n")
    shows(lee, "0.5 out of 5")

    # A mark that is made while the server is down waits for it, and holds up the next page.
    open_answer(kim, "ed")
    server.kill()
    server.wait()
    kim.keyboard.type("0nf")  # The f comes too early, and must not reach this answer.
    expect(kim.get_by_role("alert")).to_contain_text("Not saved yet")
    server, address = serve(urlsplit(address).port)
    with kim.expect_navigation():
        kim.context.new_page().goto(address)

    # What is left is the answer that bo and cy share, and flo's.
    lee.close()
    for _ in range(2):
        kim.keyboard.press("f")
        go(kim, "Enter")
    expect(kim.get_by_role("status")).to_contain_text("Every answer")

    server.terminate()
    assert "Stopped." in server.communicate()[0] and server.returncode == 0
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        points = {row["student"]: row["hidden_bias"] for row in csv.DictReader(file)}
    assert points == {"ada": "5", "bo": "5", "cy": "5", "di": "0.5", "ed": "0", "flo #1": "5"}
    with opened(folder) as record:
        assert [mark.who for mark in record.marks("ada")] == ["Kim", "Kim", "Lee"]
        assert final_grades(record)["ada"].questions[0].comment == "Nice."


def test_pages_fit_a_phone_and_ask_for_nothing_that_is_refused(browser, address, folder):
    with opened(folder) as record:
        record.remember(html=True)
    with publish.settled(folder):
        files = ["class_report.html", "answers.html", "students/di/report.html"]
    page = sign_in(browser, address, "Kim", viewport={"width": 390, "height": 800})
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    served = ["", "students", "students/di", "results", "similar", "questions/hidden_bias/"]
    served += ["questions/hidden_bias/students/ada"]
    site = page.url
    for target in [*(site + path for path in served), *((folder / f).as_uri() for f in files)]:
        page.goto(target)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, target
    assert complaints == []
    faulty = page.locator(".lines mark")  # in the report, which was opened last
    assert faulty.evaluate("line => line.scrollWidth <= line.clientWidth && line.clientWidth < 390")

    page.goto(f"{site}questions/hidden_bias/students/ada")
    assert page.locator("#answer img").evaluate("picture => picture.naturalWidth") == 1
    expect(page.get_by_role("link", name="ada")).to_be_visible()
    page.keyboard.press("h")
    page.reload()
    assert "ada" not in page.locator("body").inner_text().split()

    page.goto((folder / "class_report.html").as_uri())
    first = page.locator("#students tbody a").first
    expect(first).to_have_text("flo #1")
    page.get_by_role("button", name="Student").press("Enter")
    expect(first).to_have_text("ada")
    first.click()
    expect(page).to_have_title("Batch normalisation: report for ada")
