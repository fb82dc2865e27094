"""The viewer's routes, and in Chromium its pages and the exported report."""

import io
import json
import os
import random
import shutil
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from team import by_turn, delegate, finding, number_of, submit

MARKUP = '</script><!--<img src=x onerror="window.hit=1"><script>window.hit=1</script>'
DROP = """bytes => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([new Uint8Array(bytes)], "red.png", {type: "image/png"}));
  return transfer;
}"""
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if "CI" in os.environ else pytest.skip)("there is no chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, or on anything that the content policy had to block."""
    with browser.new_page() as page:
        faults = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
        assert not faults


def call_tool(tool, **arguments):
    return json.dumps({"action": "call_tool", "tool": tool, "arguments": arguments})


def red_png():
    figure = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(figure, "PNG")
    return figure.getvalue()


def right_below(limit):
    return lambda seen: rf"\boxed{{{'B' if number_of(seen) < limit else 'C'}}}"


def cells(page, heading):
    rows = page.locator(f"section:has(> h2:text-is('{heading}')) tbody tr")
    rows.first.wait_for()
    return [row.locator("td").all_inner_texts() for row in rows.all()]


def test_routes_are_guarded_paged_and_never_stale(team, serve):
    team.replies["*"] = right_below(200)
    team.dataset(210, discipline=lambda i: "even" if i % 2 == 0 else "odd")
    run = team.eval("--limit", 205).json["run"]
    server = serve("--no-tools", env={"ORRERY_API_KEY": "sesame"})
    key = {"Authorization": "Bearer sesame"}

    def get(route, status=200):
        found, text = server.request(f"/api/{route}", headers=key)
        assert found == status, text
        return json.loads(text)

    assert get(f"runs/{run}")["summary"]["episodes"] == 205
    team.eval()
    assert get(f"runs/{run}")["summary"]["accuracy"] == pytest.approx(200 / 210)
    episodes = f"runs/{run}/episodes"
    last = get(f"{episodes}?skip=200")
    assert (last["total"], len(last["items"])) == (210, 10)
    found = get(f"{episodes}?outcome=wrong&discipline=odd")["items"]
    assert [line["id"] for line in found] == ["q201", "q203", "q205", "q207", "q209"]
    assert [get(f"{episodes}?text={text}")["total"] for text in ("q17:", "%25", "'")] == [1, 0, 0]
    assert "skip must be a whole number" in get(f"{episodes}?skip=-1", 400)["error"]["message"]
    for route, status in ((f"{episodes}/210/0", 404), ("blobs/0", 404), ("compare?runs=a", 400)):
        get(route, status)
    assert server.request("/web/../data/models.toml")[0] == 404

    routes = ["runs", episodes, "tools", "blobs/0", f"compare?runs={run},{run}"]
    keyless = serve("--no-tools", "--store", "other")
    for path in (f"/api/{route}" for route in routes):
        assert server.request(path)[0] == 401
        assert server.request(path, headers=key | {"Origin": "http://other.test"})[0] == 403
        assert keyless.request(path, headers={"Host": "other.test"})[0] == 403


@pytest.mark.browser
def test_a_question_is_asked_with_a_key_and_a_figure_and_its_steps_arrive(team, serve, page):
    plot = call_tool("plot_xy", x=[1, 2, 3], y=[1, 4, 9], x_label="t", y_label="s")
    team.replies["lead"] = [plot, delegate(), submit()]
    release = threading.Event()
    team.replies["alpha"] = lambda _: release.wait(60) and finding(evidence=r"$\frac{hc}{\lambda}$")
    page.goto(serve(env={"ORRERY_API_KEY": "sesame"}).url)
    for key, shown in (("open", "That was not the key"), ("sesame", "Add a figure")):
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    page.keyboard.type("Why?")
    transfer = page.evaluate_handle(DROP, list(red_png()))
    page.get_by_label("Question", exact=True).dispatch_event("drop", {"dataTransfer": transfer})
    expect(page.get_by_alt_text("red.png")).to_have_js_property("naturalWidth", 8)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Ask alpha")
    page.locator("img[alt='A plot made by plot_xy'][src^='data:image/png']").wait_for()
    expect(page.locator(".step")).to_have_count(1)
    release.set()
    expect(page.locator(".evidence mfrac > *")).to_have_text(["hc", "λ"])
    assert red_png() in team.seen("alpha")[0].turns[0].parts
    page.get_by_text("Link to this episode").click()
    page.reload()
    expect(page.get_by_alt_text("A figure of the question")).to_have_js_property("naturalWidth", 8)
    expect(page.locator(".step")).to_have_count(3)


@pytest.mark.browser
def test_runs_are_filtered_compared_and_broken_down(team, serve, page):
    team.replies = {"alpha": right_below(2), "beta": right_below(4), "gamma": right_below(0)}
    team.replies["*"] = None
    team.dataset(
        4,
        discipline=lambda i: "optics" if i < 2 else "acoustics",
        tool_expected=lambda i: ["molar_mass"] * (1 if i < 1 else 4),
    )
    alpha, beta = (team.eval("--expert", name).json["run"] for name in ("alpha", "beta"))
    profile = team.shell.run("profile", "data.jsonl", "--json").json["run"]
    url = serve("--no-tools").url
    page.goto(f"{url}/#/runs")
    expect(page.locator(".point")).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.insert_text("single")  # at once, so that the table is drawn anew only once
    expect(page.locator("tbody tr")).to_have_count(2)
    for run in (alpha, beta):
        page.get_by_label(f"Select run {run}").press("Space")
    page.reload()
    # Wilson's interval for 2 of 4.
    expect(page.locator(".point title")).to_contain_text(["50.0% (15.0 to 85.0%)"])
    page.get_by_role("link", name="Compare").press("Enter")
    expect(page.locator(".value").first).to_have_text("+50.0 points")

    page.goto(f"{url}/#/runs/{alpha}?outcome=wrong")
    by_discipline = [row[:3] for row in cells(page, "By discipline")]
    assert by_discipline == [["acoustics", "2", "0.0%"], ["optics", "2", "100.0%"]]
    by_level = [row[:3] for row in cells(page, "By level")]
    assert by_level == [["L1", "1", "100.0%"], ["L2", "3", "33.3%"]]
    assert [row[0][:2] for row in cells(page, "Episodes")] == ["Q2", "Q3"]
    page.get_by_text("Q3: which?").click()
    expect(page.locator(".verdict")).to_contain_text("The grader's reason")
    page.goto(f"{url}/#/runs/{profile}")
    assert cells(page, "Overlap")[0] == ["#1 alpha", "", "50.0%", "0.0%"]

    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        return Image.open(io.BytesIO(page.screenshot())).convert("L").getpixel((2, 200))

    assert brightness("dark") < 64 < 192 < brightness("light")


@pytest.mark.browser
def test_markup_stays_text_in_the_page_and_in_the_report(team, serve, shell, page):
    said = f"{MARKUP} **{MARKUP}** $\\text{{{MARKUP}}}$ [link](javascript:alert(1))"
    failing = call_tool("molar_mass", formula=MARKUP)
    team.replies["lead"] = by_turn(failing, delegate(instruction=said), submit(MARKUP))
    team.replies["alpha"] = finding(MARKUP, evidence=said)
    shell.write("red.png", red_png())
    fields = {"options": [], "answer": "1", "discipline": MARKUP, "images": ["red.png"]}
    team.dataset(2, question=lambda i: f"Q{i}: {said}", **fields)
    run = team.eval(method="orchestrator").json["run"]
    shell.run("runs", "export", run, "--out", "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for url in (f"{serve().url}/", (shell.folder / "report.html").as_uri()):
        requests.clear()
        page.goto(f"{url}#/runs/{run}")
        page.get_by_role("searchbox").fill("q1:")
        expect(page.locator("td a")).to_have_count(1)
        page.get_by_role("link", name=f"Q1: {MARKUP}").click()
        page.get_by_text("Its whole reply").click()
        for part in (".question", ".arguments", "blockquote", ".finding", ".evidence", ".reply"):
            expect(page.locator(part).first).to_contain_text("<script>window.hit=1</script>")
        expect(page.locator("main img")).to_have_js_property("naturalWidth", 8)
        expect(page.locator("main script, .step a")).to_have_count(0)
        assert page.evaluate("window.hit") is None
        assert all(request.startswith((url, "data:")) for request in requests)
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>'")


@pytest.mark.browser
def test_a_tree_the_tool_graph_and_training_curves(team, serve, shell, page):
    team.replies = {"alpha": r"\boxed{B}", "*": r"\boxed{C}"}
    team.dataset(1)
    search = shell.run("search", "data.jsonl", "--method", "random", "--json").json["run"]
    nodes = shell.run("runs", "show", search, "--question", "q0", "--json").json["nodes"]
    # As docs/training.md describes the log. A real run would need PyTorch.
    steps = [{"step": i, "loss": loss, "kl": 0, "clip_share": 0} for i, loss in enumerate((3, 1))]
    log = json.dumps({"round": 0, "kind": "traces", "steps": steps, "finished": True})
    team.query("INSERT INTO runs VALUES (99, 'abc', '', '', 'train', 't', '0', '2025-01-01', '{}')")
    team.query(f"INSERT INTO episodes VALUES ('abc','',0,0,'','','answered','',0,'{log}','{{}}')")
    url = serve().url

    page.goto(f"{url}/#/runs/{search}")
    page.get_by_text("Q0: which?").click()
    expect(page.locator(".node")).to_have_count(len(nodes))
    fills = page.locator(".node circle").evaluate_all(
        "all => all.map(c => getComputedStyle(c).fill)"
    )
    pairs = {(round(node["return"], 4), fill) for node, fill in zip(nodes, fills, strict=True)}
    assert len(pairs) == len(set(fills)) == len(dict(pairs)) > 2
    page.locator(".node[aria-pressed=true]").press("ArrowLeft")
    page.reload()
    selected = nodes[int(page.url.rpartition("node=")[2])]
    expect(page.locator(".detail .step")).to_have_count(selected["depth"])

    page.goto(f"{url}/#/runs/abc")
    loss = page.get_by_label("Loss by step").locator("circle title")
    expect(loss).to_have_text(["step 1: 3", "step 2: 1"])

    page.goto(f"{url}/#/tools")
    graph = shell.run("tools", "graph", "--json").json
    expect(page.locator(".ring .chord")).to_have_count(len(graph["edges"]))
    edge = graph["edges"][0]
    page.locator(f".catalogue a:text-is('{edge['from']}')").press("Enter")
    page.reload()
    expect(page.locator(".tool.centre")).to_have_text(edge["from"])
    page.go_back()
    expect(page.locator(".ring")).to_be_visible()


@pytest.mark.browser
def test_a_formula_is_typeset_whole_or_shown_as_its_source(team, serve, page):
    def typeset(texts):
        script = """async texts => {
          const {prose} = await import("/web/text.js");
          const shape = (node) => node.children?.length
            ? `${node.localName}(${[...node.childNodes].map(shape).join(" ").trim()})`
            : node.textContent;
          return texts.map((text) => shape(prose(text)).slice("div(".length, -1));
        }"""
        return page.evaluate(script, texts)

    page.goto(serve("--no-tools").url)
    cases = {
        r"$x^23$": "math(msup(x 2) 3)",
        r"\(\sqrt[3]{a}_i\)": "math(msub(mroot(mrow(a) 3) i))",
        r"\[\sum_a^b\]": "math(munderover(∑ a b))",
        r"$\ce{O0.5}$": "math(msub(O mrow(0.5)))",
        r"$\ce{Na+}$": "math(mrow(N msup(a mrow(+))))",
        r"$\left.0.5\right|$": "math(mrow(0.5 |))",
        r"$\begin{pmatrix}a\\b\end{pmatrix}$": "math(mrow(( mtable(mtr(mtd(a)) mtr(mtd(b))) )))",
        r"so $\unknown{x}$": r"so  $\unknown{x}$",
    }
    assert dict(zip(cases, typeset(list(cases)), strict=True)) == cases

    draw = random.Random(0)
    marks = [*"{}^_&[]()-,", r"\frac", r"\sqrt", r"\left", r"\right", r"\text", r"\rm", "\\\\"]
    marks += [r"\begin{cases}", r"\end{cases}", r"\hat", r"\sin", *"QZ7" * 4]
    sources = [" ".join(draw.choices(marks, k=draw.randint(1, 9))) for _ in range(3000)]
    for source, shown in zip(sources, typeset([f"${text}$" for text in sources]), strict=True):
        assert [shown.count(mark) for mark in "QZ7"] == [source.count(mark) for mark in "QZ7"]
