"""The lattice in files, in notebooks and in a browser, and the policy map."""

import itertools
import threading
import urllib.error
import urllib.request
from xml.etree import ElementTree

import networkx as nx
import pygraphviz
import pytest
from conftest import HOSTILE
from exported import browser as browser
from playwright.sync_api import expect

import qlearn
from qlearn import KnowledgeBase, Premise, Rule
from qlearn.knowledge.values import spell
from qlearn.pictures.server import make_server


def svg_texts(text):
    return {
        "".join(node.itertext()) for node in ElementTree.fromstring(text).iterfind(".//{*}text")
    }


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_pictures_need_no_system_graphviz(taxi, tmp_path, monkeypatch, suffix, start):
    taxi.lattice()
    monkeypatch.setenv("PATH", "")
    taxi.draw(path := tmp_path / f"lattice.{suffix}")
    assert path.read_bytes().startswith(start)


def test_text_stays_text_in_svg_dot_and_graphml(hostile, tmp_path):
    for suffix in ("svg", "dot", "graphml"):
        hostile.draw(tmp_path / f"a.{suffix}")
    assert {f"{spell(t)}={spell(t)}" for t in HOSTILE} <= svg_texts(
        (tmp_path / "a.svg").read_bytes()
    )
    assert pygraphviz.AGraph(tmp_path / "a.dot").number_of_nodes() == len(hostile) + 2
    graph = nx.read_graphml(tmp_path / "a.graphml")
    assert {action for _, action in graph.nodes(data="action")} == {"plain", *HOSTILE}
    assert {kind for *_, kind in graph.edges(data="kind")} == {"exception"}


def test_notebooks(hostile, river):
    assert "&lt;b&gt;" in hostile._repr_html_()
    assert "<b>" not in hostile._repr_html_()
    assert {"y=0", "north", "level 1"} <= svg_texts(river.lattice()._repr_svg_())


def test_the_policy_map(river, taxi, tmp_path):
    qlearn.draw_policy_map(river, tmp_path / "map.svg", "scenario2")
    drawn = (tmp_path / "map.svg").read_text("utf-8")
    assert [drawn.count(f"<!-- {arrow} -->") for arrow in "→↑↓"] == [35, 7, 5]
    qlearn.draw_policy_map(
        qlearn.extract([["$a", "$b$"]], ["$\\x$"], ["$", "$_$"]), tmp_path / "odd.png"
    )
    with pytest.raises(qlearn.InputError, match="two sensors"):
        qlearn.draw_policy_map(taxi, tmp_path / "map.svg")


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, which must raise no error and ask nothing of any other place."""
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def visit(kb, address=None):
        kb.draw(tmp_path / "kb.html")
        page.goto(address or (tmp_path / "kb.html").as_uri())
        return page

    yield visit
    assert errors == []
    assert all(url.startswith(("file:", "http://127.0.0.1:")) for url in requests)
    page.close()


def marked(page, mark):
    nodes = page.locator(f".rule[data-mark={mark}]").all()
    return {int(node.get_attribute("data-id")) for node in nodes}


def test_picking_a_state_shows_prologs_answer(visit, taxi):
    page = visit(taxi)
    for state in [(0, 0, 0, 1), (4, 3, 4, 3), (2, 1, 1, 2)]:
        for picker, value in zip(page.locator("#state select").all(), state, strict=True):
            picker.select_option(str(value))
        why = taxi.explain(state)
        assert marked(page, "wins") == set(map(taxi.rules.index, why.winners))
        assert marked(page, "overridden") == set(map(taxi.rules.index, why.overridden))


def test_filters_zoom_and_pan(visit, taxi):
    page = visit(taxi)
    page.select_option("#action", "4")
    expect(page.locator(".rule:visible")).to_have_count(sum(r.action == 4 for r in taxi.rules))
    page.click("#reset")
    page.select_option("#sensor", "row")
    expect(page.locator(".rule:visible")).to_have_count(sum("row" in r.premise for r in taxi.rules))
    page.click("#reset")
    page.click("#larger", click_count=3)
    before = page.locator(".rule").first.bounding_box()
    page.mouse.move(600, 400)
    page.mouse.down()
    page.mouse.move(550, 400, steps=5)
    page.mouse.up()
    assert page.locator(".rule").first.bounding_box()["x"] < before["x"] - 30


def test_the_keyboard_alone(visit, river):
    page = visit(river)
    for key in ["Tab"] * 7 + ["f"]:
        page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text("1 of 3 rules")
    for key in ("f", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#details")).to_contain_text("Support: 1")
    expect(page.locator("#details")).to_contain_text("true → east [0.78] (exception)")


def test_text_stays_text_on_the_page(visit, hostile):
    assert {spell(t) for t in HOSTILE} <= set(visit(hostile).locator(".rule b").all_inner_texts())


def test_a_large_space_is_answered_by_the_server(visit):
    sensors = {f"s{i}": (0, 1, 2) for i in range(33)}
    pairs = itertools.islice(itertools.combinations(sensors, 2), 499)
    rules = [Rule(Premise({a: 1, b: 2}), n % 5) for n, (a, b) in enumerate(pairs)]
    kb = KnowledgeBase.from_rules([Rule(Premise(), 9), *rules], sensors)
    server, address = make_server(kb)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        for where, answer in ((None, "qlearn explore"), (address, "s0=1 & s7=2")):
            page = visit(kb, where)
            for sensor, value in ((0, "1"), (5, "2"), (7, "2")):
                page.locator("#state select").nth(sensor).select_option(value)
            expect(page.locator("#answer")).to_contain_text(answer)
        for path, status in (
            (f"http://127.0.0.1:{server.server_port}/", 404),
            (f"{address}why/x", 400),
        ):
            with pytest.raises(urllib.error.HTTPError, match=str(status)):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(path)
    finally:
        server.shutdown()
        server.server_close()
