"""Drives the page by the roles and names that a person sees, and watches what it does."""

import re
import time
from urllib.parse import urlencode

from playwright.sync_api import expect

DEADLINE_SECONDS = 30


def full(name):
    return f"DB.S.{name}" if re.fullmatch("[A-Z_]+", name) else name


class Viewer:
    """On leaving, fails if the page reached another host, broke its policy, threw or ran markup."""

    def __init__(self, page, address):
        self.page, self.address = page, address
        self.graph = page.get_by_role("region", name="Lineage graph")
        self.cards = self.graph.get_by_role("article")
        self.details = page.get_by_role("complementary", name="Details")
        self.search = page.get_by_role("complementary", name="Search")
        self.summary = page.get_by_role("status", name="Summary")
        self._offences = []
        self._watchers = {
            "request": self._on_request,
            "console": self._on_console,
            "pageerror": lambda error: self._offences.append(str(error)),
            "dialog": lambda dialog: self._offences.append(dialog.message),
        }

    def __enter__(self):
        for event, watcher in self._watchers.items():
            self.page.on(event, watcher)
        return self

    def __exit__(self, *_):
        for event, watcher in self._watchers.items():
            self.page.remove_listener(event, watcher)
        # The tab goes on to the next test, at rest on a page of this site that runs nothing.
        self.page.goto(f"{self.address}healthz")
        self.page.evaluate("localStorage.clear(), sessionStorage.clear()")
        self.page.mouse.move(0, 0)
        assert not self._offences, self._offences

    def _on_request(self, request):
        if not request.url.removeprefix("blob:").startswith(self.address):
            self._offences.append(request.url)

    def _on_console(self, message):
        # Chromium logs every 401 and 404, which some tests ask for.
        is_complaint = message.type in ("error", "warning")
        if is_complaint and not message.text.startswith("Failed to load resource"):
            self._offences.append(message.text)

    def open(self, **view):
        self.page.goto(f"{self.address}?{urlencode(view, doseq=True)}")

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def click(self, name, within=None):
        self.button(name, within).click()

    def card(self, name):
        return self.graph.get_by_role("article", name=full(name), exact=True)

    def select(self, name, tab=None):
        self.click(full(name), self.graph)
        if tab:
            self.details.get_by_role("tab", name=tab).click()

    def line(self, source, target):
        """The label of a line, or of a link between two columns."""
        return self.graph.get_by_role("button", name=f"from {full(source)} to {full(target)}:")

    def section(self, title):
        return self.details.get_by_role("region", name=title, exact=True)

    def shows(self, *names):
        """Exactly these cards."""
        for name in names:
            expect(self.card(name)).to_be_attached()
        expect(self.cards).to_have_count(len(names))

    def box(self, name):
        return self.card(name).bounding_box()

    def is_in_sight(self, name):
        box, canvas = self.box(name), self.graph.bounding_box()
        return all(
            canvas[at] <= box[at] and box[at] + box[size] <= canvas[at] + canvas[size]
            for at, size in (("x", "width"), ("y", "height"))
        )

    def until(self, holds):
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not holds():
            assert time.monotonic() < deadline, "it never came to hold"
            self.page.wait_for_timeout(30)

    def filter(self, group, choice):
        self.click("Filters")
        self.page.get_by_role("group", name=group).get_by_label(choice, exact=True).click()
        self.page.keyboard.press("Escape")

    def exported(self, format_name):
        """The download, from the open Export menu."""
        with self.page.expect_download() as download:
            self.click(format_name)
        return download.value

    def find(self, text):
        self.page.get_by_role("searchbox", name="Find a node").fill(text)
        self.page.keyboard.press("Enter")

    def sign_in(self, token):
        self.page.get_by_label("API token").fill(token)
        self.click("Sign in")
