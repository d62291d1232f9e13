"""The source keeps to the layers that docs/architecture.md gives, and the docs are whole."""

import functools
import re

from support import TOP

FOLDERS = re.findall(r"^\| `(\w+)` \| [^|]+ \|$", (TOP / "docs/architecture.md").read_text(), re.M)
INTERFACES = TOP / "include/cudalink"
# Any header that can open or read a file includes one of these, or lies in os.
READERS = {INTERFACES / "base/source.hpp", INTERFACES / "base/file_system.hpp"}
SYSTEM_HEADER = re.compile(
    r"#include <((?:unistd|fcntl|dlfcn|dirent|pwd|poll|signal|spawn|fnmatch|glob|stdio|windows|sys/\w+)\.h"
    r"|csignal|cstdio|filesystem|fstream|iostream)>"
)


def files_of(*folders):
    tops = [top / folder for folder in folders for top in (TOP / "src", INTERFACES)]
    return [file for top in tops for file in top.rglob("*.?pp")]


def folder_of(file):
    return file.relative_to(INTERFACES if file.is_relative_to(INTERFACES) else TOP / "src").parts[0]


@functools.cache
def included_by(file):
    """The project's headers that the file includes, directly or through others."""
    found = set()
    for name in re.findall(r'^#include "(.*)"', file.read_text(), re.M):
        if name == "cudalink/tables/rule_id.hpp":
            continue  # the build makes it, and it includes none of them
        is_interface = name.startswith("cudalink/")
        header = (TOP / "include" / name if is_interface else file.parent / name).resolve()
        assert is_interface or folder_of(header) == folder_of(file), f"{file} includes the private {name}"
        found |= {header, *included_by(header)}
    return found


def test_the_table_lists_every_folder():
    assert sorted(FOLDERS) == sorted(folder.name for folder in (TOP / "src").iterdir() if folder.is_dir())


def test_each_folder_uses_only_those_above_it():
    upward = [
        (file.name, header.name)
        for file in files_of(*FOLDERS)
        for header in included_by(file)
        if FOLDERS.index(folder_of(header)) > FOLDERS.index(folder_of(file))
    ]
    assert upward == []


def readers_included_by(file):
    return [header.name for header in included_by(file) if header in READERS or folder_of(header) == "os"]


def test_checks_fixes_and_words_cannot_reach_a_file():
    files = [*files_of("diagnose", "fixes"), *(TOP / "src/report/words").iterdir()]
    assert {file.name: readers_included_by(file) for file in files if readers_included_by(file)} == {}
    # It includes none of them itself, so this shows that indirect includes are followed.
    assert readers_included_by(TOP / "src/analysis/passes.cpp")


def test_only_os_calls_the_operating_system():
    others = files_of(*[folder for folder in FOLDERS if folder != "os"])
    assert [file.name for file in others if SYSTEM_HEADER.search(file.read_text())] == []
    assert any(SYSTEM_HEADER.search(file.read_text()) for file in files_of("os"))


def test_no_rule_id_is_spelt_as_text():
    ids = re.findall(r'"rule": ("[a-z-]+")', (TOP / "rules/causes.json").read_text())
    spelt = [(file.name, id) for file in files_of(*FOLDERS) for id in ids if id in file.read_text()]
    assert len(ids) > 20 and spelt == []


def test_every_table_and_page_is_listed():
    tables = (TOP / "docs/tables.md").read_text()
    assert [file.stem for file in (TOP / "rules").iterdir() if f"`{file.stem}`" not in tables] == []
    readme = (TOP / "README.md").read_text()
    assert [page.name for page in (TOP / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []


def test_links_lead_to_files():
    for page in [TOP / "README.md", *(TOP / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
