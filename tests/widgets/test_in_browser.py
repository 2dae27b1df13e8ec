"""The widgets in real JupyterLab, and the exported page with no network."""

import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

import hmmbook as hb
from tests.lab import CHROMIUM, browser, command, running_lab
from tests.support import AWKWARD, awkward_model

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH or in HMMBOOK_BROWSER")
expect.set_options(timeout=30_000)
PAPER = "import hmmbook as hb; e = hb.examples.antibiotics(); v = e.model.viterbi(e.observations)"


@pytest.fixture(scope="module")
def chromium():
    with browser() as started:
        yield started


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), chromium) as started:
        yield started


def test_the_server_asks_for_its_token(lab):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{lab.address}/api/contents")


def test_the_stepper_follows_buttons_clicks_and_keys(lab):
    page = lab.run(PAPER, "hb.stepper(v)", "hb.stepper(v)")
    first, second = (page.locator(".jp-Cell").nth(n) for n in (1, 2))
    first.get_by_role("button", name="Next").click()
    expect(first.locator(".hmmbook-canvas")).to_contain_text("0.00693")
    first.locator('[data-time="3"][data-state="1"]').click()
    expect(first).to_contain_text("The backpointer is D.")
    expect(first.locator("mjx-container")).to_contain_text("0.0014175")
    for key, shown in (
        ("ArrowDown", "The backpointer is S."),
        ("ArrowRight", "t = 4 of 5"),
        ("End", "The best path: S, S, S, S, S"),
    ):
        page.keyboard.press(key)
        expect(first).to_contain_text(shown)
    expect(second).to_contain_text("t = 1 of 5")
    second.locator("select").first.select_option(index=1)
    expect(second.locator(".hmmbook-canvas")).to_contain_text("99/1000")
    second.locator(".widget-play button").first.click()
    expect(second).to_contain_text("t = 3 of 5")
    command(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(first.locator("text", has_text="0.099")).to_have_css("fill", "rgb(255, 255, 255)")
    expect(page.locator("mjx-merror")).to_have_count(0)


def test_the_explorer_follows_an_edit(lab):
    page = lab.run(PAPER, "hb.explorer(e.model, e.observations)")
    boxes, cell = page.locator(".widget-gridbox input"), page.locator(".jp-Cell").nth(1)
    boxes.nth(11).fill("0.4")
    expect(boxes.nth(9)).to_have_value("0.2")
    expect(cell).to_contain_text("The best path changed")
    boxes.nth(11).fill("4/")
    expect(cell.get_by_role("alert")).to_contain_text("not a probability")
    cell.get_by_role("button", name="Reset").click()
    expect(boxes.nth(11)).to_have_value("0.7")


def test_practice_works_from_the_keyboard(lab):
    page = lab.run(PAPER, "hb.practice(v)")
    boxes, cell = page.locator(".widget-gridbox input"), page.locator(".jp-Cell").nth(1)
    boxes.first.focus()
    for number, (typed, key) in enumerate(
        [("0.099", "Enter"), ("0.045", "Tab"), ("7/80", "Enter")], 1
    ):
        page.keyboard.type(typed)
        page.keyboard.press(key)
        expect(cell).to_contain_text(f"{number} of 15 cells right")
        expect(boxes.nth(number)).to_be_focused()
    for typed, shown in (
        ("?", "Hint 1 of 4"),
        ("?", "Hint 2 of 4"),
        ("0.0495", "left out the emission"),
    ):
        expect(boxes.nth(3)).to_have_value("")
        page.keyboard.type(typed)
        page.keyboard.press("Enter")
        expect(cell).to_contain_text(shown)


def test_a_saved_lesson_reads_before_it_is_run(lab):
    page = lab.open("02-viterbi.ipynb")
    expect(page.locator(".jp-OutputArea mjx-container").first).to_be_attached()
    assert page.locator('img[alt^="Trellis"]').first.evaluate("image => image.naturalWidth") > 500
    expect(page.locator(".jp-Notebook")).not_to_contain_text("model not found")


def test_the_exported_page_steps_offline(chromium, tmp_path):
    model = awkward_model().replace(alphabet=["</script>", "b", "c", "d", "e"])
    hb.export(model.viterbi(["b", "d", "</script>"]), tmp_path / "page.html")
    page, requests = chromium.new_context(offline=True).new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    page.get_by_role("button", name="Next").click()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".math")).to_contain_text("0.00675")
    page.locator('[data-time="3"][data-state="2"]').click()
    expect(page.locator(".math")).to_contain_text(f"δ3({AWKWARD[2]})")
    expect(page.locator(".math")).to_contain_text(AWKWARD[1])
    assert len(requests) == 1
