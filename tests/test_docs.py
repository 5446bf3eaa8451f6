import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

import gptraj_nb as gt

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
SNIPPETS = {
    name: snippets
    for name, path in PAGES.items()
    if (snippets := re.findall(r"^```python\n(.*?)^```", path.read_text("utf-8"), re.S | re.M))
}


@pytest.mark.parametrize("page", SNIPPETS)
def test_snippets_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for snippet in SNIPPETS[page]:
        exec(snippet, namespace)
        printed = capsys.readouterr().out
        for promised in re.findall(r"^print\(.*\)\n((?:# .*\n)+)", snippet, re.M):
            assert re.sub(r"(?m)^# ", "", promised) in printed


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", PAGES[page].read_text("utf-8"))
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []


def test_the_api_page_names_everything_public():
    text = PAGES["api.md"].read_text("utf-8")
    members = [
        name
        for kind in (gt.RouteModel, gt.Scene, gt.Tracks)
        for name in set(dir(kind)) - set(dir(Mapping)) - set(dir(Sequence))
    ]
    public = [name for name in gt.__all__ + members if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", text)] == []
