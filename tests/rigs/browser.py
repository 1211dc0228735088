"""Chromium, driven by Playwright as a person who has only a keyboard. No route is mocked."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from rigs.sherpa import ROOT

AXE = ROOT / "services/api/web/node_modules/axe-core/axe.min.js"
PATIENCE_MS = 120_000
MAX_KEYS = 150
LOOKS = [(scheme, width) for width in (400, 1440) for scheme in ("dark", "light")]
HEIGHT = 900

# Within a group of choices the arrow keys move, and Tab leaves it.
NEXT_KEY = """target => {
    const now = document.activeElement;
    if (target === now) return null;
    if (target.role === "radio" && target.parentElement.contains(now)) return "ArrowRight";
    const behind = now.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING;
    return behind ? "Shift+Tab" : "Tab";
}"""
FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
VIOLATIONS = """axe.run({resultTypes: ["violations"]}).then(({violations}) => violations
    .filter(it => ["serious", "critical"].includes(it.impact))
    .flatMap(it => it.nodes.map(node => `${it.id}: ${node.html} ${node.failureSummary}`)))"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def executable():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@functools.cache
def obstacle():
    """Why this machine cannot drive a browser, or None. It installs Playwright."""
    if not executable():
        return "Chromium is not installed"
    if not AXE.exists():
        return "the console is not built"
    installed = subprocess.run([ROOT / "scripts/python-tools"], capture_output=True, text=True)
    return f"Playwright cannot be installed: {installed.stderr}" if installed.returncode else None


@functools.cache
def playwright():
    """Debian has no package of it, so it comes from the tools' environment."""
    sys.path.extend(map(str, (ROOT / "build/tools/lib").glob("python*/site-packages")))
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE_MS)
    return sync_api


def expect(subject):
    return playwright().expect(subject)


@contextlib.contextmanager
def chromium():
    with playwright().sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic"]
        with contextlib.closing(
            driver.chromium.launch(executable_path=executable(), args=flags)
        ) as it:
            yield it


class Visitor:
    """One tab. On leaving, it checks that nothing was thrown, blocked or sent to another origin."""

    def __init__(self, browser, origin):
        self.origin = origin
        self.context = browser.new_context(
            base_url=origin,
            viewport={"width": 1440, "height": HEIGHT},
            locale="en-GB",
            reduced_motion="reduce",
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.requests, self.mishaps = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.mishaps.append(str(error)))
        self.page.on("dialog", lambda dialog: (self.mishaps.append(dialog), dialog.dismiss()))
        self.page.on("console", self.hear)

    def hear(self, message):
        # The browser reports each refusal of the API, and those are the page's to handle.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.mishaps.append(message.text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()
        assert self.mishaps == []
        assert [url for url in self.requests if not url.startswith(f"{self.origin}/")] == []

    def role(self, role, name=None):
        """A string is the whole name."""
        return self.page.get_by_role(role, name=name, exact=True)

    def sees(self, *texts, within=None):
        for text in texts:
            expect(within or self.page.locator("body")).to_contain_text(text)

    def reach(self, target):
        for _ in range(MAX_KEYS):
            key = target.evaluate(NEXT_KEY)
            if not key:
                return
            self.page.keyboard.press(key)
            if key == "ArrowRight":
                self.page.evaluate(FRAME)
        raise AssertionError(f"the keyboard does not reach {target}")

    def press(self, role, name, within=None):
        self.reach((within or self.page).get_by_role(role, name=name, exact=True))
        self.page.keyboard.press("Enter")

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def type(self, label, text):
        self.reach(self.field(label))
        self.page.keyboard.press("Control+A")
        self.page.keyboard.type(text)

    def download(self, button):
        with self.page.expect_download() as started:
            self.press("button", button)
        return Path(started.value.path())

    def reloads(self, *texts):
        """The texts are there before a reload, and after it."""
        self.sees(*texts)
        self.page.reload()
        self.sees(*texts)

    def inspect(self, name):
        """In both themes and widths: axe finds nothing serious, and the page is not too wide."""
        self.page.evaluate(f"() => {{ {AXE.read_text()} }}")
        folder = os.environ.get("SHERPA_TEST_SCREENSHOTS")
        for scheme, width in LOOKS:
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size({"width": width, "height": HEIGHT})
            self.page.evaluate(FRAME)
            if folder:
                self.page.screenshot(path=f"{folder}/{name}-{scheme}-{width}.png", full_page=True)
            assert self.page.evaluate(OVERFLOW) <= 0, (name, width)
            # Colours depend on the theme and structure on the width, so two runs see all.
            if (scheme, width) in (LOOKS[0], LOOKS[-1]):
                assert self.page.evaluate(VIOLATIONS) == [], (name, scheme, width)
        assert self.page.locator("body :is(script, main img, iframe)").count() == 0
