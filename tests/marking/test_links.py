"""Markers' own links and the public address, through Flask's test client."""

import re
import socket

import pytest
from marking.markers import OURS, Marker, total

from normlab.errors import UserError
from normlab.marking import server
from normlab.marking.access import Keys
from normlab.marking.app import create_app
from normlab.marking.site import Proxy
from normlab.record.opening import opened

PUBLIC = "https://marking.test"


def make_link(owner, name):
    return re.search(r'id="link" value="(.*?)"', owner.post("/markers", name=name).text)[1]


class Assistant(Marker):
    def __init__(self, app, link):
        address, _, self.token = link.partition("#token=")
        self.client = app.test_client()
        reply = self.client.post(address, data={"token": self.token}, headers=OURS)
        self.root = reply.location.rstrip("/")


@pytest.fixture
def link(kim):
    return make_link(kim, "Uma")


@pytest.fixture
def uma(app, link):
    return Assistant(app, link)


def test_a_link_marks_under_its_own_name_only(uma, folder):
    page = uma.answer_of("ada")
    assert uma.post("/marker", name="Kim").status_code == 403
    refused = uma.save(page, points="1", marker="Kim")
    assert refused.status_code == 401 and "signed in as Uma" in refused.text
    uma.client.set_cookie("normlab-marker", "Kim")
    assert uma.save(page, points="2").status_code == 200
    with opened(folder) as record:
        assert [mark.who for mark in record.marks("ada")] == ["Uma"]


def test_a_link_neither_makes_nor_withdraws_links(uma, kim):
    assert "/markers" in kim.open("/").links - uma.open("/").links
    assert uma.get("/markers").status_code == 403
    assert uma.post("/markers", name="Vic").status_code == 403
    assert uma.post("/markers/withdraw", name="Uma").status_code == 403
    assert "Uma" in kim.open("/markers").text and "Vic" not in kim.open("/markers").text


def test_a_link_outlives_the_server_and_only_its_hash_is_kept(folder, kim, link):
    uma = Assistant(create_app(folder, Keys()), link)
    assert "Uma" in uma.open("/").text
    assert uma.token not in kim.open("/markers").html
    with opened(folder) as record:
        (stored,) = record.setting("marker_links")
    assert uma.token not in stored
    for wrong in stored, uma.token[:-1], "", "é":
        assert uma.post("/enter", token=wrong).status_code == 401


def test_withdrawing_stops_one_marker_at_once_and_keeps_their_marks(app, kim, uma, folder):
    vic = Assistant(app, make_link(kim, "Vic"))
    uma.save(uma.answer_of("ada"), points="2")
    page = uma.answer_of("di")
    kim.post("/markers/withdraw", name="Uma")
    make_link(kim, "Uma")
    for reply in uma.get("/"), uma.save(page, points="1"), uma.post("/enter", token=uma.token):
        assert reply.status_code == 401 and "withdrawn" in reply.text
    assert (total(folder, "ada"), total(folder, "di")) == (82, None)
    assert "Marked by Uma" in vic.answer_of("ada").text


@pytest.mark.parametrize("name, why", [(" ", "needs"), (" uMA ", "already")])
def test_a_link_needs_a_name_of_its_own(kim, link, name, why):
    reply = kim.post("/markers", name=name)
    assert reply.status_code == 400 and why in reply.text


def test_a_name_that_is_cut_short_can_still_mark(app, kim):
    marker = Assistant(app, make_link(kim, "a" * 39 + " b"))
    assert marker.save(marker.answer_of("ada"), points="1", marker="a" * 39).status_code == 200


@pytest.mark.parametrize("host", ["marking.test", "marking.test:443", "127.0.0.1:8231"])
@pytest.mark.parametrize("kept", ["/hw1", ""])
def test_a_proxy_may_keep_or_change_the_host_and_path(folder, keys, host, kept):
    app = create_app(folder, keys, Proxy.at(f"{PUBLIC}/hw1/"))
    root = app.config["SITE"].root
    client, address = app.test_client(), f"http://{host}{kept}{root.removeprefix('/hw1')}"
    reply = client.post(f"{address}/enter", data={"token": keys.token}, headers={"Origin": PUBLIC})
    assert reply.location == f"{root}/" and root.startswith("/hw1/")
    assert {"Secure", "HttpOnly", f"Path={root}"} <= set(reply.headers["Set-Cookie"].split("; "))
    outside = client.get(f"http://{host}{kept}/")
    assert outside.status_code == 401 and '"/hw1/style.css"' in outside.text
    assert root not in outside.text


def test_a_public_address_admits_no_other_host_or_origin(folder, keys):
    app = create_app(folder, keys, Proxy.at(PUBLIC))
    client, root = app.test_client(), app.config["SITE"].root
    for host, origin in [
        ("marking.test", "http://marking.test"),
        ("marking.test", "https://marking.test:8443"),
        ("marking.test", ""),
        ("elsewhere.test", PUBLIC),
    ]:
        headers = {"Origin": origin, "X-Forwarded-Host": "marking.test"}
        reply = client.post(
            f"http://{host}{root}/enter", data={"token": keys.token}, headers=headers
        )
        assert reply.status_code == 403
    assert client.get(f"http://marking.test/?token={keys.token}").status_code == 401


def test_a_public_address_is_spelt_as_a_browser_spells_it():
    assert Proxy.at("HTTPS://A.test:443/Hw/1/") == Proxy("a.test", "https://a.test", "/Hw/1")
    assert Proxy.at("https://[::1]:8443") == Proxy("[::1]", "https://[::1]:8443", "")


@pytest.mark.parametrize(
    "url",
    ["", "a.test", "http://a.test", "https://", "https://u@a.test", "https://a.test:99999"]
    + [f"https://a.test/{path}" for path in ("?x", "#x", "a b", "..", "/x")],
)
def test_a_bad_public_address_is_refused(folder, url):
    with pytest.raises(UserError, match="--public-url"):
        server.serve(folder, 0, False, url)


def test_behind_a_proxy_no_other_port_will_do(folder, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(server, "USUAL_PORT", taken.getsockname()[1])
        with pytest.raises(UserError, match="cannot use port"):
            server.serve(folder, None, False, PUBLIC)
