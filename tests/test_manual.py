"""The examples of the README and of the first page of the manual, run as they are written, on Django admin."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from skillstream import Client
from tests.apps.django_tasks import sign_in

ROOT = Path(__file__).parents[1]


@pytest.fixture
def examples(django, tmp_path, monkeypatch):
    """Gives a page's code blocks by their language, in a folder whose home is signed in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    with Client() as client:
        sign_in(client, django)

    def read(page):
        text = (ROOT / page).read_text().replace("http://127.0.0.1:8000/admin/", django.address)
        return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)

    return read


def test_the_readme(examples, django):
    (program,) = (code for language, code in examples("README.md") if language == "python")
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "completed 0\n"
    assert django.saves() == ["Editors", "Writers"]


def test_the_first_steps(examples, django):
    files, runners = {"toml": "skillstream.toml", "text": "add-group.txt"}, {"sh": "bash", "python": sys.executable}
    for language, code in examples("docs/first-steps.md"):
        if language in files:
            Path(files[language]).write_text(code)
        else:
            subprocess.run([runners[language], "-ec" if language == "sh" else "-c", code], check=True)
    assert django.saves() == ["Editors", "Writers", "Readers"]


def test_every_link_between_pages_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in slugs, f"{page.name} links to {path}#{anchor}"
