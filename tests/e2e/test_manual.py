"""The help, the generated pages, and every command that the documentation shows."""

import re

import pytest

from harness import ROOT, require
from pages import OFFLINE, as_a_reader, matches, shown_in, type_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = re.findall(r"^## xpk (.*)", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)


@pytest.fixture
def reader(bare):
    return as_a_reader(bare, ROOT / "docs")


@pytest.mark.parametrize("page", [page for page in PAGES if any(shown_in(page))], ids=lambda page: page.name)
def test_the_commands_of_a_page_work(reader, page):
    for line, output, result in type_page(reader, page):
        fails = output.startswith("error:")
        if output and (fails or line.split()[1] in OFFLINE or "--print-spec" in line):
            printed = result.err if fails else result.out
            # A terminal also gets a drawing, which the tests of topology hold against the page.
            assert matches(output, printed) or "topology show" in line, f"{line}\n{printed}"


@pytest.mark.parametrize("name", ["README.md", "docs/local.md"])
def test_the_rehearsal_of_a_page_prints_what_the_page_shows(machine, name):
    rehearsal = [(line, output) for line, output in shown_in(ROOT / name) if "--local" in line and output]
    assert len(rehearsal) >= 2
    for line, output in rehearsal:
        printed = machine.xpk(line.removeprefix("xpk ")).out
        assert re.sub(r"np-\d", "np-N", printed) == re.sub(r"np-\d", "np-N", output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", ["reference.md", "spec.schema.json"])
def test_a_generated_file_is_not_stale(binary, name):
    fresh = (binary.parent / "manual" / name).read_text()
    assert (ROOT / "docs" / name).read_text() == fresh, "run: cmake --build build --target docs"


@pytest.mark.parametrize("columns", [80, 100])
def test_the_help_fits_the_screen(bare, columns):
    for command in ["", "cluster", "workload", *COMMANDS]:
        lines = bare.on_a_terminal(columns, f"{command} --help")
        assert any(line.startswith(f"Usage: xpk {command}") for line in lines)
        assert [line for line in lines if len(line) > columns] == []


def test_the_first_help_names_every_command(bare):
    words = set(re.findall(r"[a-z-]+", bare.xpk("--help").out))
    assert {word for command in COMMANDS for word in command.split()} <= words


def test_each_command_has_a_man_page_with_its_flags(bare):
    require("mandoc")
    bare.link("mandoc")
    for command in COMMANDS:
        page = bare.binary.parent / f"manual/man1/xpk-{command.replace(' ', '-')}.1"
        text = re.sub(".\b", "", bare.run("mandoc", "-Werror,stop", "-Tascii", page).out)
        flags = re.findall(r"^  (--\S+)", bare.xpk(f"{command} --help").out, re.MULTILINE)
        assert flags
        assert [flag for flag in flags if flag not in text] == []
