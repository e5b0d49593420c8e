"""The report in a headless browser."""

from dataclasses import asdict, replace
from random import Random

import pytest

from numsearch.api.exports import report
from numsearch.core import Failure, Measurement, Proposal, Record, Score, Spend
from numsearch.engine.store import Store
from numsearch.report import payload
from numsearch.report.conclusion import Conclusion, Export
from numsearch.report.picture import draw
from numsearch.report.verdict import Subject, Verdict
from tests import toy
from tests.report.grown import grow

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!-- {{ 7*7 }} $x$ &amp; \u2028é"


def scored(number, parents, source, score, **proposal):
    measured = Measurement(score, figures={"error": -score}, feedback=f"worst case of {number}")
    return Record(
        number, parents, Proposal(source, f"change {number}", **proposal), Score(measured, measured)
    )


def finished(folder, records, problem, best, figures=("error",)):
    """The report of a run with these records."""
    sides = [Measurement(0.0, figures=dict.fromkeys(figures, value)) for value in (3.0, 0.25)]
    subject = Subject.of(problem)
    verdict = Verdict(
        subject, sides[0], replace(sides[1], score=1.0, regressions=2, remarks=(problem.brief,))
    )
    facts = {"problem": problem.name, "subject": asdict(subject), "seconds": 12.0}
    with Store.create(folder, facts, records[0]) as store:
        store.commit(records[1:])
        store.charge(Spend(2, 1000, 234, 0.5))
        export, picture = (
            Export(best, "", {}, verdict),
            problem.kind.picture and draw(problem.kind.picture, *sides),
        )
        Conclusion(export, True, (), len(records) - 1, 12.0, "it is done", Spend(), picture).save(store)
    return report(folder)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    talk = (("user", "the prompt"), ("assistant", "the reply"))
    records = [
        scored(0, (), "a = 1\nb = 2\nc = 3\n", -3.0, origin="baseline"),
        scored(1, (0,), "a = 1\nb = 20\nc = 3\n", -2.0),
        Record(2, (0,), Proposal("a = z\n", "change 2"), Failure("error", "NameError: z")),
        replace(scored(3, (1,), "a = 0\n", 5.0), refusal="it is too long"),
        scored(4, (1, 0), "a = 1\nb = 20\nc = 3\nd = 4\n", -1.0, origin="model", transcript=talk),
    ]
    problem = toy.problem(picture=lambda figure, *_: figure.subplots().plot([1, 2]))
    return finished(tmp_path_factory.mktemp("run"), records, problem, best=4)


def choose(page, node):
    page.fill("#go", str(node))


def ring(page, plot="#tree"):
    page.locator(plot).scroll_into_view_if_needed()
    box = page.locator(f"{plot} .ring").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def colour_of(page, node):
    choose(page, node)
    return page.evaluate(
        """() => {
            const { style } = document.querySelector("#tree .ring");
            const pen = document.querySelector("#tree canvas").getContext("2d");
            return [...pen.getImageData(parseFloat(style.left), parseFloat(style.top), 1, 1).data];
        }"""
    )


def test_the_verdict_comes_first_and_needs_no_script(visit, path):
    page = visit(path, java_script_enabled=False)
    verdict = " ".join(page.inner_text("main > :first-child").split())
    for part in ("error 3 0.25", "regressions 2", "12 s", "tokens 1,234", "cost 0.5", "solver import guess"):
        assert part in verdict
    assert page.locator("#steps td:first-child").all_inner_texts() == ["0", "1", "4"]
    assert page.locator("#picture img").bounding_box()["height"] > 100


@pytest.mark.parametrize("plot", ["#tree", "#progress"])
def test_clicking_a_node_shows_its_source_diff_origin_and_feedback(visit, path, plot):
    page = visit(path)
    choose(page, 1)
    ring(page, plot)
    spot = page.locator(f"{plot} .ring").evaluate("r => ({x: r.offsetLeft + 11, y: r.offsetTop + 11})")
    choose(page, 0)
    page.click(f"{plot} canvas", position=spot)
    assert (page.inner_text("#node h2"), page.inner_text("#change")) == ("Node 1", "change 1")
    assert page.locator(".source .row").all_inner_texts() == ["a = 1", "b = 20", "c = 3"]
    assert (page.inner_text(".diff .removed"), page.inner_text(".diff .added")) == ("b = 2", "b = 20")
    assert "rules" in page.inner_text("#facts") and page.inner_text(".feedback pre") == "worst case of 1"


def test_failures_refusals_and_talks_with_a_model_are_shown(visit, path):
    page = visit(path, "#node-2")
    assert page.inner_text(".failure pre") == "NameError: z"
    choose(page, 3)
    assert "it is too long" in page.inner_text("#facts")
    page.click("#headline a")
    page.click("#jumps button:has-text('Model')")
    assert page.locator(".model pre").all_inner_texts() == ["the prompt", "the reply"]
    assert page.locator("#facts a").all_inner_texts() == ["1", "0"]


def test_links_and_arrow_keys_move_through_the_tree(visit, path):
    page = visit(path)
    page.click("#steps a:text-is('1')")
    assert page.url.endswith("#node-1")
    for key, node in (
        ("ArrowRight", 2),
        ("ArrowUp", 0),
        ("ArrowDown", 1),
        ("ArrowDown", 4),
        ("ArrowDown", 4),
    ):
        page.press("#tree canvas", key)
        assert page.inner_text("#node h2") == f"Node {node}"


def test_back_returns_to_the_node_before(visit, path):
    page = visit(path)
    choose(page, 1)
    page.click("#facts a")
    for node in (1, 4):
        page.go_back()
        page.wait_for_selector(f"#node h2:text-is('Node {node}')")


def test_a_node_that_does_not_exist_is_said_not_to(visit, path):
    page = visit(path, "#node-99")
    assert page.inner_text("#node h2") == "There is no node 99" and not page.inner_text("#view")
    choose(page, 1)
    choose(page, 15)
    assert page.inner_text("#node h2") == "There is no node 15"


def test_the_keyboard_alone_reaches_the_tree_and_reads_a_node(visit, path):
    page = visit(path)
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.querySelector('h2').textContent") == "Node 1"


def test_colour_follows_the_score_and_failures_are_red(visit, path):
    page = visit(path)
    assert sum(colour_of(page, 0)) > sum(colour_of(page, 1)) > sum(colour_of(page, 4))
    red, green, blue, _ = colour_of(page, 2)
    assert red > 2 * max(green, blue)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_narrow_screen_needs_no_sideways_scrolling(visit, path, scheme):
    page = visit(path, width=340, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_runs_text_stays_text(visit, tmp_path):
    said = Measurement(1.0, figures={MARKUP: MARKUP}, feedback=MARKUP)
    proposal = Proposal(MARKUP, MARKUP + "\ud800", MARKUP, transcript=((MARKUP, MARKUP),))
    records = [
        scored(0, (), "a = 1", 0.0),
        Record(1, (0,), proposal, Score(said, said)),
        Record(2, (0,), proposal, Failure(MARKUP, MARKUP)),
    ]
    problem = toy.problem(name=MARKUP, replaces=MARKUP, domain=MARKUP, brief=MARKUP)
    page = visit(finished(tmp_path, records, problem, best=1, figures=[MARKUP]))
    page.mouse.move(*ring(page))
    places = ("h1", "#headline", "#verdict tbody th", ".remark", "#steps", "#tip", "#facts", ".source .row")
    for place in (*places, ".diff .added", ".feedback pre", ".model pre", ".model h4", ".validation"):
        assert MARKUP in page.text_content(place), place
    choose(page, 2)
    assert page.locator("img").count() == 0 and page.title() != "ran"


def test_a_diff_is_as_short_as_can_be_and_gives_both_sides(visit, tmp_path):
    rng = Random(0)
    lines = [f"x{number}" for number in range(40)]
    variants = [[line for line in lines if rng.random() < 0.7] for _ in range(8)]
    records = [scored(n, (n - 1,) if n else (), "\n".join(kept), n) for n, kept in enumerate(variants)]
    page = visit(finished(tmp_path, records, toy.problem(), best=7))
    for number in range(1, 8):
        choose(page, number)
        before, after = variants[number - 1 : number + 1]
        assert page.locator(".added").all_inner_texts() == [line for line in after if line not in before]
        assert page.locator(".removed").all_inner_texts() == [line for line in before if line not in after]


def test_a_lone_root(visit, tmp_path):
    page = visit(report(grow(tmp_path, 1)))
    page.click("#zoom-in")
    assert "still running" in page.inner_text("#headline") and page.locator(".source .row").count() == 121


@pytest.mark.parametrize("chain", [False, True])
def test_a_large_tree_can_be_zoomed_dragged_and_clicked(visit, tmp_path, chain):
    page = visit(report(grow(tmp_path, 1000, chain=chain)), "#node-500")
    for _ in range(7):
        page.click("#zoom-in")
    x, y = ring(page)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 12, y + 12, steps=2)
    page.mouse.up()
    assert ring(page) != (x, y)
    x, y = ring(page)
    page.evaluate("document.querySelector('#node h2').textContent = ''")
    page.mouse.click(x, y)
    assert page.inner_text("#node h2") == "Node 500"


def test_past_the_size_limit_the_winning_line_is_kept(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "MOST_BYTES", 150_000)
    path = report(grow(tmp_path, 300, fresh_lines=120, talk=True))
    assert path.stat().st_size < 350_000
    page = visit(path)
    assert page.locator(".source .row").count() == 121 and page.locator(".diff .added").count() == 120
    assert "left out" in page.inner_text(".model")
    choose(page, 297)  # A failure, so among the first to go.
    assert "numsearch show DIR --node 297" in page.inner_text("#view")
