"""The manual's examples run, and its lists are complete."""

import re
import runpy

import pytest

import hmmbook as hb
from hmmbook.checking.mistakes import SENTENCES
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.py").write_text(examples(page), "utf-8")
    assert runpy.run_path("page.py")["hb"] is hb


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_every_public_name_and_cause_is_listed():
    api, checking = (
        (ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "checking.md")
    )
    assert [name for name in hb.__all__ if f"hb.{name}" not in api or not hasattr(hb, name)] == []
    assert [cause for cause in SENTENCES if f"`{cause}`" not in checking] == []
