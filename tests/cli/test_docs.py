"""The manual's examples print what their pages show, and its links lead to headings."""

import os
import re
import shutil

import pytest
from support import BUILD, CUDALINK, TOP

PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]
# Examples that need more than build/examples, or that depend on this machine's driver, are fenced as text.
EXAMPLE = re.compile(r"^```console\n(.*?)^```", re.M | re.S)
COMMAND_AND_OUTPUT = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
SHOWN_FOLDER = "/home/me/project"
DEPENDS_ON_THE_SYSTEM = [
    r"in \d+ files",
    r"default folders: .*",
    r"=> \S+ \[(ld\.so\.cache|default|interpreter)\]",
    r" +[\d.]+ (B|KiB)( +█+)?",
]


def comparable(output):
    for pattern in DEPENDS_ON_THE_SYSTEM:
        output = re.sub(pattern, "...", output)
    return output.strip()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_print_what_the_page_shows(shop, page):
    shutil.copytree(BUILD / "examples", shop / "build/examples")
    path = {"PATH": f"{CUDALINK.parent}:{os.environ['PATH']}"}
    for example in EXAMPLE.findall(page.read_text()):
        for command, shown in COMMAND_AND_OUTPUT.findall(example):
            done = shop.shell(command, env=path)
            printed = (done.stderr + done.stdout).replace(str(shop.folder), SHOWN_FOLDER)
            assert comparable(printed) == comparable(shown), command


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_to_headings():
    broken = [
        (page.name, target, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text())
        if anchor not in anchors_of(page.parent / target if target else page)
    ]
    assert broken == []
