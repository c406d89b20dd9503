"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from whytree import datasets
from whytree.cli import main
from whytree.learn.settings import DECLARED

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README*.md"), *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
@pytest.mark.filterwarnings("ignore::whytree.WhytreeWarning")
def test_the_examples_run_and_the_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in datasets.names():
        shutil.copy(datasets.path(name), tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
            continue
        for command in re.findall(r"^whytree (.*)", code, re.MULTILINE):
            with pytest.raises(SystemExit) as ended:
                main(shlex.split(command, comments=True))
            assert ended.value.code == 0, command
    prose = re.sub(r"```.*?```|`.*?`", "", text, flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_the_reference_lists_every_setting():
    text = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in DECLARED if f"`{name}`" not in text] == []
