"""The product in a real JupyterLab, in Chromium."""

import threading

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect
from support.kernel import wait_until
from support.service import OPENING, Reply, Service, calls, chunk, ending, says

from .cells import set_up

TOOLS = """ran = []

@kimi_nb.tool(confirm=True)
def pay(to: str):
    ran.append(to)
    print("paying", to, "on", threading.current_thread().name)
    return "paid"

kimi_nb.tool(lambda text: text, name="echo");"""
WARMED_UP = "'kimi_nb.notebook.front' in __import__('sys').modules"
RICH = 'From $5 to $9, and $x^2$.\n\n**注意：**明天有雨\n\n```python\nre.compile(r"\\(")\n```'


@pytest.fixture
def book(lab, service):
    notebook = lab.new(set_up(service, TOOLS), "%%kimi\nGo", "%kimi steps", "ran", height=2400)
    notebook.run(0)
    return notebook


def test_a_new_user_logs_in_after_a_pause_and_gets_a_streamed_tool_turn(lab, service):
    typed, end = "sk-typed9876543210zyxwvuts", threading.Event()
    book = lab.new(
        f"%load_ext kimi_nb\n%env MOONSHOT_BASE_URL={service.url}",
        "%kimi login",
        "import kimi_nb\nkimi_nb.tool(lambda city: 'rain', name='weather');",
        "%%kimi\nUmbrella?",
    )
    book.run(0)
    wait_until(lambda: book.value(WARMED_UP) == "True", 90)  # That happens between cells.
    book.start(1)
    box = book.cell(1).locator("input[type=password]")
    box.fill(typed)
    box.press("Enter")
    expect(book.output(1)).to_contain_text("Live: requests go to")
    service.will(
        calls(("weather", {"city": "北京"})), Reply([OPENING, chunk(content="Take"), end, ending()])
    )
    book.run(2)
    book.start(3)
    expect(book.cell(3).locator(".kimi-live")).to_contain_text("Take")
    end.set()
    expect(book.cell(3).locator(".kimi-answer")).to_have_text("Take")
    assert service.last.headers["authorization"] == f"Bearer {typed}"
    assert service.results() == ["rain"] and typed not in str(book.save())


def test_reasoning_folds_while_streaming_and_stays_as_left(book, service):
    more, answer, end = (threading.Event() for _ in range(3))
    body = [OPENING, chunk(reasoning_content="First."), more, chunk(reasoning_content=" So." * 600)]
    service.will(
        Reply([*body, chunk(content="Early"), answer, chunk(content=" late"), end, ending()])
    )
    book.start(1)
    live = book.cell(1).locator(".kimi-live")
    thoughts, fold = live.locator(".kimi-thoughts"), live.locator("summary")
    expect(thoughts).to_have_text("First.")
    fold.click()
    more.set()
    expect(live).to_contain_text("Early")
    expect(thoughts).to_be_hidden()
    fold.press("Space")
    answer.set()
    expect(live).to_contain_text("Early late")
    expect(thoughts).to_be_visible()
    assert thoughts.bounding_box()["height"] < 200
    end.set()
    expect(book.cell(1).locator(".kimi-answer")).to_have_text("Early late")
    expect(live).to_have_count(0)


def test_the_stepper_steps_by_mouse_and_keyboard(book, service):
    service.will(calls(("echo", {"text": "hi"})))
    book.run(1, 2)
    stepper = book.cell(2).locator(".kimi-stepper")
    title, rows = stepper.locator(".kimi-title"), stepper.locator(".kimi-message")
    expect(title).to_contain_text("You ask")
    for key, expected in (("Space", "Request"), ("Enter", "Reasoning")):
        book.button("Next", 2).press(key)
        expect(title).to_contain_text(expected)
    stepper.get_by_role("slider").press("End")
    expect(title).to_contain_text("Answer")
    expect(rows).to_have_count(4)
    for position in ("8 / 9", "7 / 9", "6 / 9"):
        book.button("Previous", 2).click()
        expect(stepper.locator(".kimi-position")).to_have_text(position)
    expect(rows.nth(1)).to_contain_text("#1 echo_0")
    new = stepper.locator(".kimi-new")
    expect(new).to_contain_text("↳ #1 echo_0")
    new.locator("summary").click()
    expect(new.get_by_text('"tool_call_id": "echo_0"')).to_be_visible()


def test_approve_edit_answer_and_deny_by_button(book, service):
    service.will(
        *[calls(("pay", {"to": name})) for name in ("Ann", "Bob", "Cy", "Eve")], says("All done.")
    )
    book.run(1)
    panel = book.cell(1).locator(".kimi-approval")
    box = panel.locator("textarea")
    book.button("Run").dblclick()
    expect(box).to_have_value('{"to": "Bob"}')
    box.fill('{"to": "Bea"}')
    book.button("Run").click()
    expect(box).to_have_value('{"to": "Cy"}')
    panel.locator("select").select_option(label="Type the result myself")
    expect(box).to_have_value("")
    box.fill("in cash")
    book.button("Run").press("Enter")
    expect(box).to_have_value('{"to": "Eve"}')
    panel.locator("input").fill("Not her.")
    book.button("Deny").click()
    expect(book.cell(1).locator(".kimi-answer")).to_have_text("All done.")
    first, edited, typed, denied = service.results()
    assert first == "paid" and "Bea" in edited and "in cash" in typed and "Not her." in denied
    assert service.last.messages[3]["tool_calls"][0]["function"]["arguments"] == '{"to": "Bob"}'
    saved = str(book.save().cells[1].outputs)
    assert saved.count("kimi-card") == 1 and "All done." in saved and "widget-view" not in saved
    assert (
        "paying Ann on MainThread" in saved and "paying Bea" in saved and saved.count("paying") == 2
    )


def reopened(lab, book):
    """The saved notebook: trusted, untrusted, and exported by nbconvert."""
    saved = book.save()
    book.close()
    saved.metadata["edited"] = "elsewhere"  # The signature no longer matches.
    untrusted = book.path.with_name(f"untrusted-{book.path.name}")
    nbformat.write(saved, untrusted)
    for path in (book.path, untrusted):
        again = lab.open(path.name, height=2400)
        assert again.is_trusted(1) == (path == book.path)
        yield again.page
        again.close()
    page = lab.browser.new_page()
    page.route("https://**", lambda route: route.abort())  # nbconvert's own scripts
    page.set_content(HTMLExporter().from_notebook_node(saved)[0])
    yield page
    page.close()


@pytest.mark.filterwarnings("ignore:Your element with mimetype")
def test_the_card_reads_well_after_reload_and_export(lab, book, service):
    service.will(calls(("echo", {"text": "</details><b>x" * 5000})), says(RICH, "My thought."))
    book.run(1)
    for page in reopened(lab, book):
        card = page.locator(".kimi-card")
        expect(card.locator(".kimi-answer")).to_contain_text("From $5 to $9")
        expect(card.locator("strong")).to_have_text("注意：")
        expect(card.locator(".kimi-answer pre")).to_have_text('re.compile(r"\\(")')
        if "/lab/" in page.url:
            expect(card.locator("mjx-container")).to_have_count(1)
        thought = card.locator(".kimi-reasoning").last
        expect(thought.get_by_text("My thought.")).to_be_hidden()
        thought.locator("summary").press("Enter")
        expect(thought.get_by_text("My thought.")).to_be_visible()
        card.locator(".kimi-call > summary").click()
        assert 100 < card.locator(".kimi-call pre").last.bounding_box()["height"] < 400
        card.locator(".kimi-steps > summary").click()
        card.get_by_text("4. Call echo").click()
        expect(card.get_by_text("Nothing has run yet")).to_be_visible()
        expect(page.get_by_text("model not found")).to_have_count(0)


@pytest.mark.filterwarnings("ignore:Your element with mimetype")
def test_hostile_text_makes_no_request(lab, book, service):
    with Service() as listener:
        url, end = listener.url, threading.Event()
        text = "\n\n".join(
            [
                f"<script>fetch('{url}/script')</script><img src=x onerror=\"fetch('{url}/on')\">",
                f"</pre></textarea><img src='{url}/img'><p style='background:url({url}/css)'>x",
                f"![x]({url}/markdown)",
                f"```mermaid\nflowchart LR\nA[\"<img src='{url}/mermaid'>\"]\n```",
                rf"$\style{{background:url({url}/style)}}{{x}}$",
                rf"\(\bbox[background:url({url}/b)]{{x}}\)",
                rf"\begin{{equation}}\style{{background:url({url}/env)}}{{x}}\end{{equation}}",
                "The end",
            ]
        )
        streamed = Reply(
            [OPENING, chunk(reasoning_content=text), chunk(content=text), end, ending()]
        )
        service.will(calls(("echo", {"text": text}), (text, text), ("pay", {"to": text})), streamed)
        book.run(1)
        book.button("Run").click()
        expect(book.cell(1).locator(".kimi-growing")).to_contain_text("The end")
        end.set()
        expect(book.cell(1).locator(".kimi-answer")).to_contain_text("The end")
        book.run(2)
        for step in range(2, 16):
            book.button("Next", 2).click()
            expect(book.cell(2).locator(".kimi-position")).to_contain_text(f"{step} /")
        book.run(3, source="%kimi history\n%kimi export hostile.html")

        def unfold(page):
            expect(page.locator(".kimi-card")).to_be_visible()
            page.evaluate(
                "document.querySelectorAll('details').forEach(d => {d.name = ''; d.open = true})"
            )
            page.wait_for_timeout(700)

        unfold(book.page)
        for page in reopened(lab, book):
            unfold(page)
        page = lab.browser.new_page()
        page.goto((lab.root / "hostile.html").as_uri())
        unfold(page)
        page.close()
        assert not listener.requests
        control = lab.new(f"from IPython.display import Markdown\nMarkdown('![x]({url}/control)')")
        control.run(0)
        wait_until(lambda: listener.requests)
        control.close()
        assert [request.path for request in listener.requests] == ["/v1/control"]
