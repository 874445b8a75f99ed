"""Every named query, pasted into real Neo4j Browser under the `:param` line of docs/queries.md."""

import re
import shutil
from pathlib import Path

import pytest

from synsight import cypher
from synsight.tasks.query import library, query

PAGE = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")
(PARAMETERS,) = re.findall(r"^:param .*", PAGE, re.MULTILINE)
OWN_VALUES = dict.fromkeys(("compare-findings", "differ"), ("'bedroom'", "'new homes'"))
OWN_VALUES["predicted"] = ("'furniture'", "'room'")


def test_each_named_query_gives_its_rows_in_browser(server, space, homes, examples):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    address = server.running()
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.goto(address.browser)
        page.get_by_test_id("password").fill(address.password)
        page.get_by_test_id("connect").click()
        page.get_by_test_id("rawParamData").wait_for()
        frames, editor = page.get_by_test_id("frame"), page.locator("#monaco-main-editor textarea")

        def run(text):
            editor.focus()
            editor.evaluate(
                """(editor, text) => {
                    const clipboardData = new DataTransfer();
                    clipboardData.setData('text/plain', text);
                    editor.dispatchEvent(new ClipboardEvent('paste', {clipboardData}));
                }""",
                text,
            )
            page.get_by_test_id("editor-Run").click()

        current = None
        for name in sorted((row["name"] for row in library()), key=OWN_VALUES.__contains__):
            if (line := PARAMETERS.replace(*OWN_VALUES.get(name, ("", "")))) != current:
                run(":clear")
                frames.first.wait_for(state="detached")
                run(current := line)
                page.get_by_test_id("rawParamData").wait_for()
            run(":clear")
            frames.first.wait_for(state="detached")
            text = cypher.load(f"library/{name}")
            run(text)
            outcome = frames.first.get_by_text(
                re.compile(r"Started streaming|no records|Neo\.\w+Error")
            ).first
            rows = query(space, text, examples[name] | {"limit": 20, "dataset": None})
            assert f"streaming {len(rows)} records" in outcome.inner_text(), name
