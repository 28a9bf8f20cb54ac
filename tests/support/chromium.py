"""Chromium, and a picture in it as a reader handles it."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

# For each text in a box: its height on the screen, and whether it is inside its box and inside the canvas.
_MEASURES = """texts => texts.map((text) => {
  const within = (outer) => {
    const [a, b] = [text.getBoundingClientRect(), outer.getBoundingClientRect()];
    return a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  };
  const size = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
  return [size, within(text.parentNode.querySelector(".shape")), within(document.querySelector("main"))];
})"""
# The names of the boxes that a line passes behind, or that overlap a later box.
_OBSCURED = """(drawing) => {
  const boxes = [...drawing.querySelectorAll(".box > .shape")]
    .map((shape) => [shape, shape.getBoundingClientRect()]);
  const points = [...drawing.querySelectorAll(".line")].flatMap((line) => {
    const [step, matrix] = [line.getTotalLength() / 20, line.getScreenCTM()];
    return [...Array(20).keys()].map((n) => line.getPointAtLength(n * step).matrixTransform(matrix));
  });
  const meets = (a, { x, y, width = 0, height = 0 }) =>
    x + width > a.left + 1 && x < a.right - 1 && y + height > a.top + 1 && y < a.bottom - 1;
  return boxes
    .filter(([, a], n) => [...points, ...boxes.slice(n + 1).map(([, b]) => b)].some((b) => meets(a, b)))
    .map(([shape]) => shape.parentNode.ariaLabel);
}"""
_MIDDLE = """line => {
  const { x, y } = line.getPointAtLength(line.getTotalLength() / 2).matrixTransform(line.getScreenCTM());
  return [x, y];
}"""


@contextmanager
def chromium_page():
    """It reaches only this machine, and comes with a list of its faults: errors of scripts, and dialogs."""
    program = os.environ.get("KG_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Install Chromium, or name it in KG_TEST_CHROMIUM."
    faults = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), lambda route: route.abort())
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page, faults


class Picture:
    def __init__(self, page, file):
        self.page, self.file = page, file
        self.panel, self.legend = page.locator("#panel"), page.locator("#legend")

    def load(self, html):
        self.file.write_text(html, encoding="utf-8")
        self.page.goto(self.file.as_uri())

    def names(self, selector=".box"):
        return set(
            self.page.locator(f"#drawing {selector}").evaluate_all("all => all.map((one) => one.ariaLabel)")
        )

    def arrows(self, selector=""):
        return set(self.page.locator(f"#drawing .arrow{selector} > title").all_text_contents())

    def box(self, name):
        return self.page.locator("#drawing").get_by_role("button", name=name, exact=True)

    def click_arrow(self, name):
        line = self.page.locator("#drawing .arrow").filter(has_text=name).locator(".line")
        self.page.mouse.click(*line.evaluate(_MIDDLE))

    def section(self, title):
        return self.panel.locator("section").filter(has=self.page.locator("summary").get_by_text(title))

    def is_readable(self):
        """Every name is at least 11 pixels high, is whole, and is on the screen."""
        measures = self.page.locator("#drawing .name").evaluate_all(_MEASURES)
        return bool(measures) and all(
            size >= 11 and is_whole and is_seen for size, is_whole, is_seen in measures
        )

    def obscured(self):
        return self.page.locator("#drawing").evaluate(_OBSCURED)

    def saved(self, button):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button).click()
        return download.value.path().read_bytes()
