"""The console as an analyst uses it, in a real browser on a real server."""

import json
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from everspan.service.keys import create_key
from everspan.store.database import connect
from tests.processes import PATIENCE, Server

MARKUP = "<img src=x onerror=alert(1)>"
VISITS = {
    "ann": ["home", MARKUP, "cart", "pay"],
    "bob": ["home", MARKUP, "cart", "pay"],
    "cy": ["home", "help", "cart"],
    MARKUP: ["home", MARKUP, "pay"],
}


def event_log(visits, day=1):
    rows = [
        f"{user},{item},2026-03-0{day}T10:0{minute}:00Z"
        for user, items in visits.items()
        for minute, item in enumerate(items)
    ]
    return "\n".join(["user,event,time", *rows])


def choose_file(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_label("Choose a file").set_input_files(file)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.get_by_role("navigation", name="Miner").get_by_role("link", name=name).click()


def pattern_link(page, *items):
    return page.get_by_role("link", name=" → ".join(items), exact=True)


def support_of(page, *items):
    return page.get_by_role("row").filter(has=pattern_link(page, *items)).locator(".meter strong")


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))


def call(server, method, path, **keywords):
    return server.client.request(method, f"/v1{path}", **keywords).raise_for_status().json()


@pytest.fixture
def seed(server, request):
    """`seed(records, **options)` makes a dataset with a miner, and gives the miner's path."""

    def make(records, model="certain", **options):
        name = re.sub(r"\W", "", request.node.name)[-60:].strip("_")
        call(server, "POST", "/datasets", json={"name": name, "model": model})
        call(server, "POST", f"/datasets/{name}/batches", json={"sequences": records})
        call(server, "POST", f"/datasets/{name}/miners", json={"name": "all", **options})
        return f"/datasets/{name}/miners/all"

    return make


@pytest.fixture
def shop(seed):
    return seed([{"id": user, "events": items} for user, items in VISITS.items()], min_count=2)


def test_from_a_file_to_patterns_that_follow_new_batches(page, server):
    page.goto("/")
    choose_file(page, "Shop visits.csv", event_log(VISITS))
    expect(page.get_by_text("4 sequences")).to_be_visible()
    expect(page.get_by_role("cell", name=MARKUP).first).to_be_visible()
    press(page, "Import and find patterns")

    expect(support_of(page, "home", MARKUP, "pay")).to_have_text("3")
    expect(pattern_link(page, MARKUP)).to_have_text(MARKUP)
    expect(pattern_link(page, "help")).to_have_count(0)

    later = event_log({"cy": [MARKUP, "pay"], "ann": ["help"]}, day=2)
    call(server, "POST", "/datasets/shop-visits/imports", content=later)
    expect(support_of(page, "home", MARKUP, "pay")).to_have_text("4")
    expect(page.get_by_text("in 4 sequences at version 2")).to_be_visible()

    pattern_link(page, "home", MARKUP, "cart").click()
    expect(card(page, "Drop-off by step").locator("td strong")).to_have_text(["4", "4", "2"])
    expect(card(page, "Support over versions").locator("circle")).to_have_count(2)
    expect(card(page, "Likely next").get_by_role("link")).to_have_text(["pay"])
    matches = card(page, "Matching sequences")
    expect(matches.locator("mark")).to_have_text(["home", MARKUP, "cart"] * 2)

    open_tab(page, "Changes")
    page.get_by_role("button", name="appeared").click()
    expect(page.locator("a.pattern")).to_have_text(["help", "homehelp"])

    open_tab(page, "Flow")
    page.get_by_role("link", name=f"home → {MARKUP}: 4 · 100%").click()
    expect(page.get_by_role("link", name=f"home → {MARKUP} → cart: 2 · 50.0%")).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_an_unclear_file_is_asked_about_before_anything_is_stored(page, server):
    rows = ["who;what;when", "1;a;01/02/2026", "1;b;02/01/2026", "2;a;01/02/2026", "2;b;02/01/2026"]
    page.goto("/#/import")
    choose_file(page, "unclear.csv", "\n".join(rows))
    expect(page.get_by_text("Choose the columns")).to_be_visible()
    for role, column in {"Sequence": "who", "Item": "what", "Time": "when"}.items():
        page.get_by_label(role, exact=True).select_option(label=column)
        expect(page.get_by_role("columnheader", name=f"{role} {column}")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("“Date order”")
    expect(page.get_by_role("button", name="Import and find patterns")).to_be_disabled()
    assert server.client.get("/v1/datasets/unclear").status_code == 404

    page.get_by_label("Date order").select_option("dmy")
    page.get_by_label("Threshold").fill("7")
    press(page, "Import and find patterns")
    expect(support_of(page, "b", "a")).to_have_text("2")
    miner = call(server, "GET", "/datasets/unclear/miners/patterns")
    assert (miner["min_support"], miner["sequences"]) == (0.07, 2)


def test_a_file_is_added_once_though_its_answer_is_lost(page, server, seed, refusals):
    miner = seed([{"events": ["a", "b"]}], min_count=1)
    dataset = miner.removesuffix("/miners/all")
    assert call(server, "GET", f"{miner}/patterns", params={"wait": PATIENCE})["version"] == 1

    def lose_answer(route):
        route.fetch()
        route.fulfill(status=502)

    refusals.add(502)
    page.route("**/imports*", lose_answer, times=1)
    page.goto(f"/#{dataset}/import")
    choose_file(page, "more.txt", "a b\na c\n")
    add = page.get_by_role("button", name="Add to")
    add.click()
    expect(page.get_by_role("alert")).to_contain_text("502")
    add.click()
    expect(page.get_by_role("columnheader", name="5 changes from version 1 to 2")).to_be_visible()
    assert call(server, "GET", dataset)["sequences"] == 3


def test_repetitive_data_gets_a_first_miner_that_finishes(page, server, refusals):
    refusals.add(409)
    line = " ".join(f"step{number}" for number in range(40))
    page.goto("/#/import")
    choose_file(page, "repetitive.txt", f"{line}\n{line}\n")
    press(page, "Import and find patterns")
    expect(page.get_by_text("up to 3 items")).to_be_visible()
    expect(page.get_by_role("columnheader", name="10,700 patterns")).to_be_visible()
    expect(page.locator("a.pattern")).to_have_count(50)
    press(page, "Show more")
    expect(page.locator("a.pattern")).to_have_count(100)


def test_the_search_for_a_threshold_is_cancelled(page, server):
    held = []
    page.route("**/miners/patterns/patterns?limit=1", lambda route: held.append(route))
    page.goto("/#/import")
    choose_file(page, "impatient.txt", "a b\na b\n")
    press(page, "Import and find patterns")
    press(page, "Cancel")
    expect(page.get_by_text("The data is kept")).to_be_visible()
    assert call(server, "GET", "/datasets/impatient/miners")["items"] == []

    page.get_by_label("Threshold").fill("100")
    press(page, "Import and find patterns")
    expect(support_of(page, "a", "b")).to_have_text("2")


def test_what_follows_a_pattern_within_limits_in_time(page, seed):
    visit = {"events": ["a", ["b", "c"], "d", "e"], "times": [0, 1, 2, 9]}
    miner = seed([visit], min_count=1, max_interval=1)
    page.goto(f"/#{miner}/pattern?pattern={quote(json.dumps(['a', 'b']))}")
    expect(card(page, "Likely next").get_by_role("link")).to_have_text(["d"])


def test_an_export_carries_the_key(page, shop):
    page.add_init_script("sessionStorage.setItem('everspan-key', 'any')")
    page.goto(f"/#{shop}/patterns?kind=maximal")
    page.get_by_text("Export", exact=True).click()
    whole = re.compile(r"/export\?(?!.*limit)")
    with page.expect_request(whole) as request, page.expect_download() as download:
        press(page, "JSON Lines")
    assert request.value.headers["authorization"] == "Bearer any"
    assert json.loads(Path(download.value.path()).read_text())["support"] == 2


def test_filters_work_by_keyboard_and_hold_for_a_reload_and_an_export(page, shop):
    page.goto(f"/#{shop}")
    page.get_by_role("radio", name="Maximal").press("Space")
    expect(page.locator("a.pattern")).to_have_count(1)
    page.get_by_role("radio", name="Maximal").press("ArrowLeft")
    page.keyboard.press("/")
    page.keyboard.type("CAR")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?kind=closed&contains=cart$"))
    page.reload()
    expect(page.locator("a.pattern")).to_have_text(["homecart", f"home{MARKUP}cartpay"])

    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        press(page, "JSON Lines")
    assert "/export?" in download.value.url, "a link is saved as it arrives, unlike a blob"
    assert download.value.suggested_filename == f"{shop.split('/')[2]}-patterns-v1.jsonl"
    lines = Path(download.value.path()).read_text().splitlines()
    assert [json.loads(line)["support"] for line in lines] == [3, 2]


def test_uncertain_data_shows_probabilities_and_a_distribution(page, seed):
    miner = seed([{"elements": [{"a": 1}, {"b": 0.5}]}] * 4, "element", min_count=1)
    page.goto(f"/#{miner}")
    row = page.get_by_role("row").filter(has=pattern_link(page, "a", "b"))
    expect(row.get_by_role("cell").last).to_have_text("93.8%")
    pattern_link(page, "a", "b").click()
    chart = page.get_by_role("img", name="The support reaches 1 with a probability of 93.8%")
    expect(chart).to_contain_text("threshold 1")
    expect(page.locator("mark")).to_have_text(["a", "b50%"] * 4)


def test_a_failed_miner_says_why_and_can_be_mended(page, seed, refusals):
    refusals.add(422)
    miner = seed([{"events": ["a", "b", "c"]}], min_count=1, max_patterns=2)
    page.goto(f"/#{miner}")
    expect(page.get_by_role("alert")).to_contain_text("patterns")
    page.get_by_role("link", name="Change the settings").click()
    page.get_by_label("Top patterns").fill("5")
    press(page, "Save")
    expect(page.get_by_text("Give one threshold: “Share of sequences, %”")).to_be_visible()
    page.get_by_label("Top patterns").fill("")
    page.get_by_label("Most patterns").fill("")
    press(page, "Save")
    expect(page.locator("a.pattern")).to_have_count(7)


def test_schedules_are_added_and_removed_and_a_miner_is_deleted(page, server, shop, refusals):
    refusals.add(404)  # The page may look at the miner once more while it is being deleted.
    page.goto(f"/#{shop}/jobs")
    page.get_by_label("When, as cron").fill("30 2 * * *")
    press(page, "Add the schedule")
    remove = page.get_by_role("button", name="Remove schedule")
    expect(remove).to_be_visible()
    assert call(server, "GET", f"{shop}/schedules")["items"][0]["cron"] == "30 2 * * *"
    remove.click()
    expect(remove).to_have_count(0)

    open_tab(page, "Settings")
    press(page, "Delete the miner")
    press(page, "Delete")
    expect(page.get_by_text("No miners yet")).to_be_visible()


def test_no_view_is_wider_than_a_phone(page, seed):
    long_item = "/products/" + "very-long-name-" * 20
    miner = seed([{"id": long_item, "events": ["a", long_item, "b"] * 3}], min_count=1)
    dataset = miner.removesuffix("/miners/all")
    tabs = ["patterns", "flow", "rules", "changes", "jobs", "settings"]
    tabs.append(f"pattern?pattern={quote(json.dumps(['a', long_item]))}")
    pages = ["/", "/jobs", dataset, f"{dataset}/new-miner", *(f"{miner}/{tab}" for tab in tabs)]
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/#{miner}")
    expect(page.locator("a.pattern").first).to_be_visible()
    for path in pages:
        page.locator(".page").evaluate("shown => shown.remove()")
        page.goto(f"/#{path}")
        page.wait_for_selector(".page:not(:has(.skeleton, .chart:empty))")
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360, path


def test_a_key_is_asked_for_and_a_waiting_job_is_cancelled(page, database_url, refusals):
    refusals.add(401)
    engine = connect(database_url)
    key = create_key(engine, "analyst")
    engine.dispose()
    with Server("--workers=0", database_url=database_url) as guarded:
        guarded.client.headers["Authorization"] = f"Bearer {key}"
        call(guarded, "POST", "/datasets", json={"name": "secret"})
        call(guarded, "POST", "/datasets/secret/miners", json={"name": "all", "min_count": 1})
        page.goto(f"{guarded.url}/#/jobs")
        field = page.get_by_role("dialog").get_by_label("API key")
        field.fill("wrong")
        press(page, "Continue")
        expect(page.get_by_text("That key is unknown")).to_be_visible()
        field.fill(f" {key} ")
        press(page, "Continue")

        expect(page.get_by_text("Waiting for a worker")).to_be_visible()
        page.get_by_role("button", name="Cancel job").click()
        expect(page.locator(".badge")).to_have_text("cancelled")
        page.goto("about:blank")
