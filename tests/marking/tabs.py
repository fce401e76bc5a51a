"""A marker in a real browser."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from normlab.marking.web import MARKER_COOKIE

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


def new_tab(browser, **options):
    """In a window of its own. Its clock runs as usual, but `poll_until` can move it on."""
    page = browser.new_context(**options).new_page()
    page.clock.install()
    return page


def sign_in(browser, address, name, **options):
    page = new_tab(browser, **options)
    page.goto(address)
    page.keyboard.type(name)
    go(page, "Enter")
    return page


def sign_in_again(page, address, name):
    """Open a server's address in a used tab, which costs much less than a new window."""
    page.context.clear_cookies()
    page.context.add_cookies([{"name": MARKER_COOKIE, "value": name, "url": address}])
    page.goto(address)
    return page


def latency(least, most, seed=1):
    """A script that slows a page's requests. The times are milliseconds, each way."""
    return f"({LATENCY})([{least}, {most}, {seed}])"


def poll_until(page, has_happened):
    """Skip the four seconds for which a page waits before it asks the server for news."""
    for _ in range(150):
        if has_happened():
            return
        page.clock.fast_forward(4000)
        page.wait_for_timeout(100)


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
