"""The playground in real Chromium, against the real command."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from gateway.simulators import PLATFORMS

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
HOSTILE = '<img src=x onerror="alert(1)"><script>alert(2)</script> [x](javascript:alert(3))'
PICTURE = Path(__file__).parents[2] / "manifests/teams/color.png"


@pytest.fixture(scope="module")
def tab(demo, tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with (
        demo(tmp_path_factory.mktemp("demo"), "--port", "0", "--no-browser") as process,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        tab = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
        tab.faults = []
        tab.on("pageerror", lambda error: tab.faults.append(error))
        tab.on("dialog", lambda dialog: (tab.faults.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda line: line.type == "error" and tab.faults.append(line.text))
        tab.goto(process.stdout.readline().split()[-1])
        yield tab
        browser.close()


@pytest.fixture
def page(tab):
    tab.faults.clear()
    yield tab
    assert not tab.faults


def new_chat(page, title):
    page.get_by_text("One platform").click()
    page.get_by_role("navigation").get_by_text(title).click()
    page.get_by_role("button", name=f"New {title} chat").click()
    chat = page.get_by_role("region", name=title)
    expect(chat.get_by_role("article")).to_have_count(0)
    return chat


def send(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def test_an_answer_streams_in_and_can_be_stopped(page):
    chat = new_chat(page, "Slack")
    page.get_by_role("button", name="Long answer").click()
    growing = chat.locator("[aria-busy=true]")
    expect(growing.get_by_role("heading", name="Part 1 of 24")).to_be_visible()
    chat.get_by_role("button", name="Stop").click()
    expect(chat.get_by_role("button", name="Stop")).to_be_hidden()
    expect(chat).to_contain_text("You said: “Long answer”")
    expect(chat).not_to_contain_text("Part 24")
    inspector = page.get_by_role("complementary", name="Inspector")
    expect(inspector).to_contain_text("TEXT_MESSAGE_CONTENT")
    expect(inspector).to_contain_text("chat.startStream")


def test_files_go_both_ways(page):
    chat = new_chat(page, "Webex")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach files").click()
    chooser.value.set_files(PICTURE)
    send(page, "look")
    expect(chat.get_by_role("img", name="color.png")).to_be_visible()
    expect(chat).to_contain_text(f"color.png (image/png, {PICTURE.stat().st_size:,} bytes)")
    send(page, "file")
    with page.expect_download() as download:
        chat.get_by_role("link", name="forecast.csv").click()
    assert download.value.path().read_text().startswith("city,celsius")


def test_an_approval_by_keyboard(page):
    chat = new_chat(page, "Microsoft Teams")
    send(page, "approval")
    chat.get_by_role("button", name="Approve").press("Enter")
    expect(chat).to_contain_text("Approved by You")
    expect(chat).to_contain_text("You approved")
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()


def test_a_form_in_a_dialog(page):
    chat = new_chat(page, "Slack")
    send(page, "form")
    chat.get_by_role("button", name="Fill in").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Room").select_option("Suite")
    dialog.get_by_label("City").fill("Oslo")
    page.keyboard.press("Enter")
    expect(dialog).to_be_hidden()
    expect(chat).to_contain_text("room: Suite")


def test_a_hostile_string_stays_text_on_all_eight_side_by_side(page):
    page.get_by_text("Side by side").click()
    for box in page.get_by_role("navigation").get_by_role("checkbox").all():
        box.check()
    send(page, HOSTILE)
    for platform in PLATFORMS:
        chat = page.locator(f".pane[data-platform={platform}]:visible")
        expect(chat.locator(".person").last).to_contain_text(HOSTILE)
        expect(chat.locator(".bot").last).to_contain_text(HOSTILE)
    expect(page.locator("body :is(script, [onerror], [href^=javascript])")).to_have_count(0)


@pytest.mark.parametrize(("width", "whole"), [(1440, 8), (390, 1)])
def test_side_by_side_fits_a_laptop_and_stays_readable_on_a_phone(page, width, whole):
    page.evaluate("names => location.hash = names.join('+')", PLATFORMS)
    expect(page.locator(".pane:visible")).to_have_count(8)
    send(page, f"at {width}")
    answers = page.locator(".pane:visible .bot .card", has_text=f"at {width}")
    expect(answers).to_have_count(8)
    page.set_viewport_size({"width": width, "height": 900})
    frame = page.locator("#panes").bounding_box()
    panes = [pane.bounding_box() for pane in page.locator(".pane:visible").all()]
    assert all(answer.bounding_box()["width"] > 150 for answer in answers.all())
    page.set_viewport_size({"width": 1440, "height": 900})
    assert sum(each["x"] + each["width"] <= frame["x"] + frame["width"] for each in panes) == whole
    assert whole > 1 or panes[0]["width"] > 300


def test_only_listed_elements_are_rebuilt_from_a_simulators_html(tab):
    rebuilt = tab.evaluate(
        """async (html) => {
            const box = document.createElement("div");
            box.append(...(await import("./js/markup.js")).rebuild(html));
            return box.innerHTML;
        }""",
        '<p id=text onclick=x()>a<img src=x onerror=x()><a href="javascript:x()">b</a></p>'
        "<form><button>c</button></form><svg><a href=x>d</a></svg>",
    )
    assert rebuilt == "<p>a<a>b</a></p>cd"
