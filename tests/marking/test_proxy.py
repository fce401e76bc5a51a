"""Two assistants in chromium, behind nginx with the lines that the docs give."""

import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from marking.markers import total
from marking.tabs import go, is_in, shows, sign_in
from playwright.sync_api import expect

from normlab.record.opening import opened

DOCS = Path(__file__).parents[2] / "docs/marking.md"
QUESTION = "questions/hidden_bias"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(params=["", "/hw1"], ids=["root", "path"])
def proxy(request, tmp_path):
    """Starts nginx, and gives its address and the port that it forwards to."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not nginx and not os.environ.get("CI"):
        pytest.skip("needs nginx")
    assert nginx, "CI needs nginx"
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    certify += " -subj /CN=localhost -keyout marking.key -out marking.pem"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    front, back = free_port(), free_port()
    lines = re.search(r"```nginx\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)[1]
    ours = {"443": f"127.0.0.1:{front}", "8231": back, "/etc/ssl": tmp_path, "/hw1": request.param}
    lines = re.sub("|".join(ours), lambda found: str(ours[found[0]]), lines)
    for kind in "client_body", "proxy", "fastcgi", "uwsgi", "scgi":
        lines += f"{kind}_temp_path {kind};\n"
    (config := tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log access.log; {lines} }}"
    )
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", config, "-e", "error.log"]) as process:
        try:
            while not (tmp_path / "nginx.pid").exists():
                assert process.poll() is None
                time.sleep(0.05)
            # Chromium takes any name under localhost for this computer, and normlab does not.
            yield f"https://marking.localhost:{front}{request.param}", back
        finally:
            process.kill()


def make_link(owner, name):
    owner.get_by_role("link", name="Markers").click()
    owner.get_by_label("The marker's name").fill(name)
    go(owner, "Enter")
    return owner.get_by_label(f"The link for {name}").input_value()


def follow(context, link, name):
    page = context.new_page()
    page.goto(link, wait_until="commit")
    expect(page.locator("#marker")).to_have_text(name)
    page.wait_for_load_state()
    return page


def test_two_assistants_mark_through_nginx(browser, serve, proxy, folder, tmp_path):
    public, port = proxy
    server, local = serve(port, "--public-url", public)
    own = next(line.strip() for line in server.stdout if public in line)
    owner = browser.new_context(ignore_https_errors=True).new_page()
    owner.goto(own, wait_until="commit")
    owner.get_by_placeholder("Your name").fill("Kim")
    go(owner, "Enter")
    root = owner.url
    links = [make_link(owner, name) for name in ("Uma", "Léa")]
    uma, lea = (
        follow(browser.new_context(ignore_https_errors=True), link, name)
        for link, name in zip(links, ["Uma", "Léa"], strict=True)
    )
    assert uma.url == root and root.startswith(f"{public}/")
    cookies = owner.context.cookies() + uma.context.cookies()
    assert len(cookies) == 3 and all(each["secure"] and each["httpOnly"] for each in cookies)

    # Flask's own redirects, and an address typed by hand, stay on the public address.
    for typed, meant in (root[:-1], root), (root + QUESTION, f"{root}{QUESTION}/"):
        uma.goto(typed)
        assert uma.url == meant
    uma.goto(f"{public}/students/flo%20%231", wait_until="commit")
    uma.wait_for_url(f"{root}students/flo%20%231")
    expect(uma.locator("h1")).to_contain_text("flo #1")

    uma.goto(f"{root}{QUESTION}/students/ada")
    lea.goto(f"{root}{QUESTION}/students/di")
    assert uma.locator("#answer img").evaluate("picture => picture.naturalWidth") == 1
    uma.keyboard.press("f")
    shows(uma, "Marked by Uma")

    # A withdrawn marker keeps what she typed, and a new link saves it.
    lea.keyboard.type("cHalf a thought")
    owner.get_by_label("Withdraw the link of Léa").click()
    expect(owner.get_by_label("Withdraw the link of Léa")).to_have_count(0)
    lea.keyboard.press("Enter")
    expect(lea.get_by_role("alert")).to_contain_text("withdrawn")
    expect(lea.locator("#mark textarea")).to_have_value("Half a thought")
    links.append(make_link(owner, "Léa"))
    follow(lea.context, links[-1], "Léa")
    is_in(lea, "saved")

    # A link outlives the server, and the local address works beside the public one.
    server.kill()
    server.wait()
    uma.keyboard.type("p4\n")
    expect(uma.get_by_role("alert")).to_contain_text("does not answer")
    _, restarted = serve(port, "--public-url", public)
    is_in(uma, "saved")
    assert total(folder, "ada") == 84
    with opened(folder) as record:
        assert [(m.who, m.value.text) for m in record.marks("di")] == [("Léa", "Half a thought")]
    links.append(make_link(sign_in(browser, restarted, "Kim"), "Vic"))
    assert links[-1].startswith(root)

    logged = (tmp_path / "access.log").read_text() + (tmp_path / "error.log").read_text()
    assert "/enter" in logged and root in logged  # Only a referrer has the whole address.
    assert not any(link.partition("token=")[2] in logged for link in [own, local, *links])
