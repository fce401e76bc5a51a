"""A marker without a browser."""

from html.parser import HTMLParser
from urllib.parse import urljoin

from normlab.record import rubric
from normlab.record.opening import opened
from normlab.record.totals import final_grade

SITE = "http://localhost"
OURS = {"Origin": SITE, "Accept": "application/json"}
QUESTION = "/questions/hidden_bias"


class Page(HTMLParser):
    """A page's words, its links, and the address and version of each form by its id."""

    def __init__(self, response, root):
        super().__init__()
        self.root, self.html = root, response.text
        self.address = response.request.url.removeprefix(SITE + root)
        self.text, self.links, self.forms = "", set(), {}
        self.feed(self.html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        for address in map(attributes.get, ["href", "src", "action"]):
            assert not (address or "").startswith("/") or address.startswith(self.root)
        if target := attributes.get("href") or attributes.get("src"):
            self.links.add(urljoin(self.address, target.removeprefix(self.root).partition("#")[0]))
        if tag == "form":
            self.form = self.forms[attributes.get("id")] = {
                "action": attributes.get("action", "").removeprefix(self.root)
            }
        if attributes.get("name") == "seen":
            self.form["seen"] = attributes["value"]

    def handle_data(self, data):
        self.text += data


class Marker:
    """Addresses are given without the path that all the pages lie under."""

    def __init__(self, app, keys, name):
        self.client = app.test_client()
        self.root = self.client.get(f"/?token={keys.token}").location.rstrip("/")
        self.post("/marker", name=name)

    def get(self, address):
        return self.client.get(self.root + address, follow_redirects=True)

    def post(self, address, headers=OURS, **form):
        return self.client.post(self.root + address, data=form, headers=headers)

    def open(self, address):
        response = self.get(address)
        assert response.status_code == 200, address
        return Page(response, self.root)

    def answer_of(self, student):
        return self.open(f"{QUESTION}/students/{student}")

    def save(self, page, form="mark", **typed):
        fields = page.forms[form]
        return self.post(fields["action"], **fields | typed)


def total(folder, student):
    with opened(folder) as record:
        return final_grade(record, student).total


def item_ids(folder):
    with opened(folder) as record:
        return [item.id for item in rubric.items(record, "hidden_bias")]
