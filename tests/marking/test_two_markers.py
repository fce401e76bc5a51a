"""Two markers type at random on the same few answers, over a slow network."""

import os
import random
from itertools import count

import pytest
from marking.tabs import latency, open_answer, poll_until, settled, sign_in
from playwright.sync_api import expect

from normlab.record import marks, rubric
from normlab.record.opening import opened
from normlab.record.store.marks import MarkValue

STUDENTS = ("ada", "bo")  # bo's answer is marked together with cy's.
STEPS = 80
SEEDS = range(1, 1 + int(os.environ.get("NORMLAB_MARKING_SEEDS", 1)))
ON_SCREEN = """form => ({
  state: form.dataset.state,
  items: [...form.querySelectorAll(":checked")].map((box) => Number(box.value)),
  points: form.elements.points.value,
  text: form.elements.text.value,
  question: form.querySelector(".question").checkVisibility(),
})"""


class Typist:
    """Keeps count of the words typed, which only this marker's own choice may leave unsaved."""

    def __init__(self, page, folder, rng, words):
        self.page, self.folder, self.rng, self.words = page, folder, rng, words
        self.typed = set()
        self.open(STUDENTS[0])

    def open(self, student):
        self.student = student
        open_answer(self.page, student)
        self.page.goto(self.page.url.partition("?")[0] + "?all")

    def screen(self):
        return self.page.locator("#mark").evaluate(ON_SCREEN)

    def history(self):
        with opened(self.folder) as record:
            return [mark.value for mark in record.marks(self.student)]

    def step(self):
        keys, rng = self.page.keyboard, self.rng
        match rng.choices(["key", "points", "comment", "choose", "leave"], [8, 3, 4, 3, 1])[0]:
            case "key":
                keys.press(rng.choice("112234f0u"))
            case "points":
                keys.type(f"p{rng.choice(['1', '2.5', '4,5', '7', 'x'])}\n", delay=10)
            case "comment":
                self.typed.add(word := f"fun{next(self.words)}.")  # Its letters are shortcuts.
                keys.type(f"c{word}\n", delay=10)
            case "choose":
                keys.press(key := rng.choice("<>"))
                if key == ">":
                    self.typed = {word for word in self.typed if word in self.screen()["text"]}
            case "leave":
                self.leave()
        # A colleague may replace words that were saved.
        texts = self.screen()["text"], *(value.text for value in self.history())
        assert all(word in "".join(texts) for word in self.typed)

    def leave(self):
        """The page is left only if what it shows has been in the record. Otherwise it asks."""
        page, shown = self.page, self.screen()
        page.keyboard.press("q")
        held_back = page.locator("[aria-busy=false] #alert").filter(has_text="Settle that")
        queue = page.get_by_role("heading", name="Queue")
        expect(held_back.or_(queue)).to_be_visible()
        if queue.is_visible():
            ours, saved = value_of(shown), [marks.BLANK, *self.history()]
            assert ours.text in [value.text for value in saved]
            assert (ours.points, ours.items) in [(value.points, value.items) for value in saved]
            self.typed.clear()
            self.open(self.rng.choice(STUDENTS))
        else:
            assert self.screen()["question"]
            page.clock.fast_forward(800)  # Keys that follow at once are meant for the next page.

    def agrees_or_asks(self):
        shown = self.screen()
        if shown["state"] != "saved":
            return shown["question"]
        return value_of(shown) == [marks.BLANK, *self.history()][-1]


def value_of(shown):
    points = float(shown["points"].replace(",", ".")) if shown["points"] else None
    return MarkValue(points, tuple(shown["items"]), shown["text"])


@pytest.mark.parametrize("seed", SEEDS)
def test_every_mark_ends_as_its_marker_last_saw_it_or_visibly_in_conflict(
    browser, address, folder, seed
):
    with opened(folder) as record:
        rubric.add(record, "hidden_bias", 0, "See the notes", "Uma")
        rubric.add(record, "hidden_bias", -1, "Rambles", "Uma")
    rng, words, typists = random.Random(seed), count(), []
    for name in "Kim", "Lee":
        page = sign_in(browser, address, name)
        page.add_init_script(latency(0, 150, rng.randrange(1, 10**6)))
        typists.append(Typist(page, folder, rng, words))

    for _ in range(STEPS):
        typist = rng.choice(typists)
        typist.step()
        typist.page.wait_for_timeout(rng.choice([0, 0, 30, 150]))

    for typist in typists:
        settled(typist.page)
    for typist in typists:
        poll_until(typist.page, typist.agrees_or_asks)
        assert typist.agrees_or_asks(), (typist.screen(), typist.history())
    assert any(typist.history() for typist in typists)
