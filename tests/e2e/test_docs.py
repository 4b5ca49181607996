"""The manual lists exactly what the code has."""

import re

import pytest
from support.harness import BUILD, ROOT, graphtop, run


def test_every_rule_has_an_entry():
    sources = "".join(path.read_text() for path in (ROOT / "inspector/analyze/rules").glob("*.c"))
    ids = re.findall(r'struct gt_rule \w+ = \{\s*\.id = "([^"]+)"', sources)
    entries = re.findall(r"^### `(.+)`", (ROOT / "docs/findings.md").read_text(), re.MULTILINE)
    assert ids
    assert sorted(entries) == sorted(set(ids))


def test_every_note_on_a_backtrace_has_an_entry():
    ids = re.findall(
        r'"(backtrace-[a-z-]+)"', (ROOT / "inspector/analyze/explain/backtrace_notes.c").read_text()
    )
    assert ids
    assert re.findall(r"`(backtrace-[a-z-]+)`", (ROOT / "docs/findings.md").read_text()) == ids


def test_every_option_is_in_the_man_page():
    commands = re.findall(r"^  (\w+)  ", graphtop("--help").stdout, re.MULTILINE)
    helps = "".join(graphtop(command, "--help").stdout for command in commands)
    manual = (ROOT / "docs/man/graphtop.1.scd").read_text()
    assert set(re.findall(r"--[a-z-]+", helps)) == set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.parametrize(
    ("program", "commands"), [("opcheck", ["imports", "explain"]), ("boardcheck", ["profile"])]
)
def test_the_other_man_pages_have_every_option(program, commands):
    helps = [run(BUILD / "bin" / program, *words, "--help") for words in [[], *zip(commands)]]
    options = set(re.findall(r"--[a-z-]+", "".join(done.stdout for done in helps)))
    manual = (ROOT / f"docs/man/{program}.1.scd").read_text()
    assert options == set(re.findall(r"--[a-z-]+", manual))


def test_every_cause_of_opcheck_has_an_entry():
    sources = "".join(path.read_text() for path in ROOT.glob("symbolcheck/[ci]*/*.c"))
    ids = re.findall(
        r'(?:gt_finding_printf\(\s*|\] = \{ |[")],\s+)'
        r'"([a-z][a-z0-9-]+)",\s+(?:"[A-Z@]|GT_SEV|is_|\w+ \})',
        sources,
    )
    manual = (ROOT / "docs/opcheck.md").read_text() + (ROOT / "docs/imports.md").read_text()
    entries = re.findall(r"^\| `([a-z0-9-]+)` \|.*\|.*\|$", manual, re.MULTILINE)
    assert set(entries) == set(ids)


def test_every_finding_that_can_reach_sarif_has_a_title():
    folders = "symbolcheck", "preflight", "inspector/kernels"
    sources = "".join(path.read_text() for name in folders for path in ROOT.glob(f"{name}/**/*.c"))
    ids = set(re.findall(r'"([a-z][a-z0-9-]+)",\s+GT_SEV', sources))
    titles = (ROOT / "ui/report/sarif_titles.inc").read_text()
    assert len(ids) > 30
    assert [name for name in ids if f'"{name}"' not in titles] == []


def test_every_snapshot_field_is_described():
    schema = (ROOT / "inspector/model/schema.c").read_text()
    fields = re.findall(r"^\t[A-Z_]+\(\w+, (\w+), (?!CHILDREN)", schema, re.MULTILINE)
    manual = (ROOT / "docs/snapshot-format.md").read_text()
    assert fields
    assert [name for name in fields if f"`{name}`" not in manual] == []


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{page.name} links to {target}#{anchor}"


def test_every_finding_of_boardcheck_has_an_entry():
    paths = [*(ROOT / "symbolcheck/board").glob("*.c"), *(ROOT / "preflight").glob("*.c")]
    ids = set(
        re.findall(
            r'"([a-z]+(?:-[a-z]+)+)"(?=,\s+(?:GT_SEV|is_|severity_if|against|\*plugin)|;)',
            "".join(path.read_text() for path in paths),
        )
    )
    manual = (ROOT / "docs/boardcheck.md").read_text() + (ROOT / "docs/opcheck.md").read_text()
    assert len(ids) > 10
    assert [name for name in ids if f"`{name}`" not in manual] == []
