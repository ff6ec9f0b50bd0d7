"""The report in the system's headless Chromium. Playwright only drives it, and downloads no browser."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from command_line import create_environment, run_mutuals, write_tables
from report_files import ADD_100_000_USERS, copy_and_modify, read_embedded_users
from showcase import CHINESE_NAME, IMAGE, LONG, PEOPLE

from mutuals import Results

pytestmark = pytest.mark.browser

DEVICES = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True},
}
desktop_only = pytest.mark.parametrize("context", ["desktop"], indirect=True)
# Previews of one friend leave most paths of the diagram out of the list.
SET_NAMES_AND_PREVIEW_SIZE = """
    update users set name = 'Léa O''Neil' where user_id = 'G';
    update users set name = 'Alexandra Fernández-López' where user_id in ('A', 'H');
    update graph_summary set preview_size = 1;
"""


def write_report(database_path, user="B"):
    with Results(database_path) as results:
        return results.report(database_path.with_name("the report.html"), users=user)


@pytest.fixture(scope="module")
def results(showcase, tmp_path_factory):
    with Results(copy_and_modify(showcase, tmp_path_factory.mktemp("full"), SET_NAMES_AND_PREVIEW_SIZE)) as results:
        yield results


@pytest.fixture(scope="module")
def report(results):
    return write_report(results.path)


@pytest.fixture(scope="module")
def sample_report(showcase, tmp_path_factory):
    """B's first candidate is outside the sample, and has an id that a shell command must quote."""
    statements = """
        insert into users values ('-it''s $(G)', null, 0, 0);
        update recommendations set candidate_id = '-it''s $(G)' where user_id = 'B' and rank = 1;
    """
    return write_report(copy_and_modify(showcase, tmp_path_factory.mktemp("sample"), ADD_100_000_USERS + statements))


@pytest.fixture(scope="module")
def follow_graph(tmp_path_factory):
    directory = tmp_path_factory.mktemp("follows")
    follows = ["me x", "me y", "x star", "y star", "x other", "fan me", "star x", "fan star", "fan z"]
    write_tables(directory, {"follows.csv": [["follower_id", "followee_id"], *map(str.split, follows)]})
    run_mutuals(directory, "build", "follows.csv", "--cold-start", "--min-mutual-friends", 2)
    return directory / "mutuals.duckdb"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need Chromium on the PATH (apt install chromium)"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", params=DEVICES)
def context(browser, request):
    with browser.new_context(offline=True, **DEVICES[request.param]) as context:
        context.set_default_timeout(10_000)
        yield context


@pytest.fixture
def page(context, report):
    """Every test also fails on a console message, an uncaught error, a dialog, or a request for anything else."""
    page = context.new_page()
    events = []
    for event_type in ("console", "pageerror"):
        page.on(event_type, events.append)
    page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or events.append(request.url))
    open_user(page, report, "B", fragment="")
    yield page
    page.close()
    assert events == []


def wait_for_user(page, user_id):
    page.locator("#viewer bdi:first-child").and_(page.get_by_text(user_id, exact=True)).wait_for()


def open_user(page, report, user_id, fragment=None):
    page.goto(report.as_uri() + (f"#user={quote(user_id, safe='')}" if fragment is None else fragment))
    wait_for_user(page, user_id)


def get_ids(page, selector):
    return page.locator(f"{selector} bdi:first-child").all_text_contents()


def activate_link(page, selector):
    """Taps on a phone and clicks on a desktop."""
    link = page.locator(selector).first
    (link.tap if page.viewport_size == DEVICES["phone"]["viewport"] else link.click)()


@desktop_only
def test_everyone_has_their_list_and_every_path(page, report, results):
    for user in PEOPLE:
        open_user(page, report, user)
        expected = [] if user == "shy" else results.recommend(user)
        candidate_ids = [row.candidate_id for row in expected]
        assert get_ids(page, "#candidates th") == get_ids(page, ".node.candidate") == candidate_ids
        assert get_ids(page, "#candidates .preview") == [row.mutual_friends_preview[0] for row in expected]
        assert page.locator("#candidates .number").all_text_contents() == [f"{row.score:g}" for row in expected]
        friends = {friend for row in expected for friend in row.mutual_friends_preview}
        assert set(get_ids(page, ".node.friend")) == friends
        assert page.locator("#diagram path").count() == len(friends) + sum(row.mutual_friend_count for row in expected)
        assert page.is_visible("#diagram") == bool(expected) != page.is_visible("#empty-message")


def test_pointing_highlights_every_path(page, results):
    expected = [row.candidate_id for row in results.recommend("B") if "E" in row.mutual_friends_preview]
    assert len(expected) > get_ids(page, "#candidates .preview").count("E")
    page.hover(".node.friend[href$='=E']")
    assert get_ids(page, ".node.candidate.highlighted") == get_ids(page, "tr.highlighted th") == expected
    page.hover("#candidates th >> nth=0")
    assert sorted(get_ids(page, ".node.highlighted")) == ["A", "C", "E", "G"]


def test_back_reload_and_links_keep_the_user(page):
    for selector, user_id in [(".node.candidate", "G"), ("#hubs a", "<b>hub")]:
        activate_link(page, selector)
        wait_for_user(page, user_id)
    assert page.url.endswith("#user=%3Cb%3Ehub")
    for navigate, user_id in [
        (page.reload, "<b>hub"),
        (page.go_back, "G"),
        (page.go_back, "B"),
        (page.go_forward, "G"),
    ]:
        navigate()
        wait_for_user(page, user_id)


def test_a_link_moves_the_focus_and_the_view_to_the_heading(page):
    """The last link leads to the user who is already shown."""
    is_in_view = (
        "heading => heading.getBoundingClientRect().top >= 0 && heading.getBoundingClientRect().bottom <= innerHeight"
    )
    for selector in ("#candidates tr:last-child th a", "#hubs a", "#hubs a"):
        user_id = get_ids(page, selector)[0]
        page.focus(selector)
        activate_link(page, selector)
        page.wait_for_selector("#viewer:focus")
        assert get_ids(page, "#viewer") == [user_id]
        assert page.locator("#viewer").evaluate(is_in_view)


def test_a_candidate_is_one_tab_stop(page, results):
    page.focus("#search")
    for row in results.recommend("B"):
        page.keyboard.press("Tab")
        assert get_ids(page, "#candidates :focus") == [row.candidate_id]
    page.keyboard.press("Tab")
    assert page.locator("#explorer :focus").count() == 0
    page.focus("#candidates a")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    page.wait_for_selector("#viewer:focus")
    assert get_ids(page, "#viewer") == ["A"]


def test_search_ignores_case_accents_and_apostrophes(page):
    for query, expected in [("O’Neil", ["G"]), ("Lea", ["G"]), ("lopez alexandra", ["A", "H"]), ("o", ["O"])]:
        page.fill("#search", query)
        assert get_ids(page, "[aria-label=Matches]") == expected
    page.press("#search", "Enter")
    wait_for_user(page, "O")


def test_an_absent_id_and_an_empty_search_keep_the_user(page):
    page.fill("#search", "7")
    page.press("#search", "Enter")
    assert page.inner_text("#search-results").startswith("7 is not in this page, which holds everyone")
    assert get_ids(page, "[aria-label='Near matches']") == get_ids(page, "#search-results a") == ["9007199254740993"]
    page.fill("#search", "")
    assert (page.inner_text("#search-results"), get_ids(page, "#viewer")) == ("", ["B"])


def test_a_user_outside_the_sample_has_a_command_that_adds_them(page, sample_report, tmp_path):
    user_id, original_page = "-it's $(G)", sample_report.read_bytes()
    open_user(page, sample_report, "B")
    assert get_ids(page, "#candidates th .absent")[0] == get_ids(page, ".node.candidate.absent")[0] == user_id
    activate_link(page, ".node.candidate")
    wait_for_user(page, user_id)
    page.fill("#search", user_id)
    assert page.inner_text("#empty-message").startswith(f"{user_id} is not in this page")
    assert page.inner_text("#search-results").startswith(f"{user_id} is not in this page")
    (command,) = set(page.locator(".command").all_inner_texts())
    environment = create_environment(PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    subprocess.run(command, shell=True, cwd=tmp_path, env=environment, check=True)
    assert {"B", user_id} < read_embedded_users(sample_report).keys()
    sample_report.write_bytes(original_page)


def test_users_with_no_candidate_are_named_with_the_cause(page, report):
    assert get_ids(page, "#uncovered details:has-text('They have no friend')") == ["loner"]
    assert get_ids(page, "#uncovered details:has-text('already connected to them or is excluded')") == ["<b>hub"]
    for user_id, expected in [("loner", "They have no friend"), ("shy", "would reveal who those friends are")]:
        open_user(page, report, user_id)
        assert expected in page.inner_text("#empty-message")


def test_markup_and_chinese_show_as_text(page):
    page.fill("#search", CHINESE_NAME[1:])
    activate_link(page, "#search-results a")
    wait_for_user(page, "李雷")
    assert page.inner_text("#viewer") == f"Recommended to 李雷 {CHINESE_NAME}"
    assert "<script>" in page.inner_text("#candidates")
    assert f"<b>hub {IMAGE}" in page.inner_text("#hubs")
    assert "<i>friends.csv, line 2" in page.inner_text("#issues")
    page.fill("#search", IMAGE + "?")
    assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)


def test_the_evaluation_is_shown_and_explained(page, results):
    recalls = results.sql("select score, recall from evaluation where band = 'all' order by place").fetchall()
    actual = [row.split() for row in page.locator("#evaluation tbody >> nth=0").locator("tr").all_inner_texts()]
    assert [row[:2] for row in actual] == [[score, f"{recall:.3f}"] for score, recall in recalls]
    terms = page.locator("#evaluation dt").all_inner_texts()
    assert terms == ["Recall", "Precision", "NDCG", "Hit rate", *(score for score, _ in recalls)]
    assert "does not name them back" in page.inner_text("#build")


@desktop_only
def test_a_learned_score_on_a_weighted_pair_list_is_explained(page, showcase, tmp_path):
    statements = """
        alter table graph_summary add column if not exists half_life varchar;
        update graph_summary set score = 'learned', half_life = '90 days', friendship_rule = 'either',
            friendship_count = 60, entry_count = 30, one_sided_entries = 30, repeated_entries = 0, self_entries = 0;
        update recommendations set score = 0.000123456 / rank;
        update evaluation set score = if(score = 'jaccard', 'unknown_score', 'baseline');
    """
    open_user(page, write_report(copy_and_modify(showcase, tmp_path, statements)), "B")
    assert "neural network" in page.inner_text("#score-description")
    assert page.inner_text("#candidates .number") == "0.0001235"
    assert "unknown_score" in page.inner_text("#evaluation table")
    assert "another system's" in page.inner_text("#evaluation dl")
    assert page.inner_text(".statistics div:has-text('Friendships') dd") == "30"
    assert "90 days" in page.inner_text("#build")
    assert "One-sided" not in page.inner_text("#build")


def test_a_follow_graph_shows_paths_followers_and_fills(page, follow_graph):
    open_user(page, write_report(follow_graph, "me"), "me")
    assert page.inner_text("#viewer-summary") == "Follows 2 · 4 recommendations"
    assert [row.split() for row in page.locator("#candidates tr").all_inner_texts()] == [
        row.split()
        for row in (
            "1 star 2 x, y",
            "2 fan – Follows this person; fills the list.",
            "3 other – Popular; fills the list. x",
            "4 z – Popular; fills the list.",
        )
    ]
    assert page.inner_text("#hubs tbody tr").split() == ["star", "3"]
    assert get_ids(page, "#uncovered details:has-text('follow fewer than 2 people')") == ["star", "y"]


def test_no_label_is_cut_off_and_nothing_overflows(page, report):
    find_overflow = """elements => elements
        .filter(element => element.scrollWidth > element.clientWidth || element.scrollHeight > element.offsetHeight)
        .map(element => element.id || element.className || element.tagName)"""
    for user_id, size in [("B", page.viewport_size), (LONG, page.viewport_size), (LONG, {"width": 800, "height": 800})]:
        page.set_viewport_size(size)
        open_user(page, report, user_id)
        assert page.locator("body, section, .scrolling, .node, .ranking a").evaluate_all(find_overflow) == []
