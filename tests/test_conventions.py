"""What the architecture page and the manual promise of the code as a whole."""

import ast
import re
import runpy
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = {path: ast.parse(path.read_text("utf-8")) for path in (ROOT / "medseg_gui").rglob("*.py")}
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def test_one_name_means_one_class():
    names = Counter(
        node.name for tree in SOURCES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    each_tabs_own = {"Settings", "Annotations", "Result", "View"}
    assert {name for name, count in names.items() if count > 1 and name[0] != "_"} <= each_tabs_own


def test_only_pipelines_cache_stages():
    caching = [path for path in SOURCES if re.search(r"^@stage$", path.read_text("utf-8"), re.MULTILINE)]
    assert caching and {path.name for path in caching} == {"pipeline.py"}


def test_no_message_in_the_window_names_an_option():
    messages = [
        text.value
        for path, tree in SOURCES.items()
        if "cli" not in path.parts and path.stem not in ("command", "commands", "curation")
        for call in ast.walk(tree)
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("UserError", "Notice")
        for text in ast.walk(call)
        if isinstance(text, ast.Constant) and isinstance(text.value, str)
    ]
    assert messages and not [text for text in messages if re.search(r"(?<!\S)--[a-z]", text)]


def test_the_reference_page_is_current(qapp):
    generator = runpy.run_path(str(ROOT / "desktop" / "reference.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "Run desktop/reference.py."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]
