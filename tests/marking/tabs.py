"""A marker in a real browser."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

expect.set_options(timeout=15_000)

# Holds up each of the page's own requests, and then its reply, as a slow network does.
LATENCY = """([least, most, seed]) => {
  const direct = window.fetch;
  const pause = () => {
    seed = (seed * 48271) % 2147483647;
    return new Promise((resume) => setTimeout(resume, least + (seed % (most - least + 1))));
  };
  window.fetch = async (...request) => {
    await pause();
    const reply = await direct(...request);
    await pause();
    return reply;
  };
}"""


def sign_in(browser, address, name, **options):
    page = browser.new_context(**options).new_page()
    page.goto(address)
    page.keyboard.type(name)
    go(page, "Enter")
    return page


def slow_down(page, least, most, seed=1):
    """From the next page on. The times are milliseconds, each way."""
    page.add_init_script(f"({LATENCY})([{least}, {most}, {seed}])")


def visit(page, path):
    parts = urlsplit(page.url)
    page.goto(f"http://{parts.netloc}/{parts.path.split('/')[1]}/{path}")


def open_answer(page, student):
    visit(page, f"questions/hidden_bias/students/{student}")


def go(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def shows(page, words):
    expect(page.locator("#standing")).to_contain_text(words)


def settled(page):
    """Wait until the server has replied to every change."""
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def is_in(page, state, form="mark"):
    settled(page)
    expect(page.locator(f"#{form}")).to_have_attribute("data-state", state)
