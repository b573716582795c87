"""Runs the examples, and the docs' fenced blocks. tests/install compiles those in C++ and CMake."""

import re
import sys
from pathlib import Path

import pytest
from doc_blocks import PAGES, ROOT, blocks

import hayfork

ORDERS = """
    SELECT i AS order_id, i % 100 AS customer_id,
           if(i = 0, 'a', 'u' || i) || '@example.com' AS email,
           'r' || i % 4 AS region, i // 4 AS seq, 'new' AS status, (i / 4)::DECIMAL(12,2) AS amount,
           TIMESTAMP '2025-01-01' + INTERVAL (i) MINUTE AS created_at, 'note ' || i AS note
    FROM range(1000) r(i)"""
EVENTS = """
    SELECT TIMESTAMP '2025-01-01' + INTERVAL (i) SECOND AS ts, md5((i // 4)::TEXT) AS trace_id,
           i % 50 AS user_id, 'api' AS service, 1 + i % 5 AS level,
           'done req=' || md5(i::TEXT)[:16] AS message
    FROM range(1000) r(i)"""


@pytest.fixture
def readers_folder(tmp_path, db):
    """What the docs take the reader to have."""
    for name, query in {
        "orders.parquet": ORDERS,
        "data/orders/0.parquet": ORDERS,
        "logs/0.parquet": EVENTS,
        "logs/1.parquet": EVENTS,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        db.sql(f"COPY ({query}) TO '{tmp_path / name}'")
    (tmp_path / "datasets/events").mkdir(parents=True)
    (tmp_path / "datasets/events/dataset.yaml").write_text("name: events\nfrom: file:logs/\n")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(Path(hayfork.__file__).parent / "bin")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_a_pages_blocks_run_in_order(page, readers_folder, run, python):
    program = ""
    for language, text in blocks(page):
        if "s3://" in text:  # These name servers that are not ours. tests/e2e covers S3.
            continue
        if language == "python":
            program += text
        elif language == "sh":
            run("bash", "-euo", "pipefail", "-c", text, quiet=False)
        elif language == "sql":
            run("hayfork", "sql", text, quiet=False)
        elif language == "yaml":
            (readers_folder / "spicepod.yaml").write_text(text)
            assert "name" in run(
                "hayfork", "sql", "--pod=spicepod.yaml", "SHOW TABLES", quiet=False
            )
        else:
            assert language in ("cpp", "cmake", "text", "json"), f"nothing runs {language}"
    if program:
        python(program, quiet=False)


def test_the_readmes_first_example_prints_what_it_shows(run):
    (_, commands), (_, output) = blocks(ROOT / "README.md")[:2]
    assert run("bash", "-euo", "pipefail", "-c", commands, quiet=False) == output


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_docs_name_real_make_targets():
    named = {
        t
        for page in PAGES
        for t in re.findall(r"(?:`|^    )make ([a-z-]+)", page.read_text(), re.M)
    }
    phony = re.findall(r"^\.PHONY:(.*)", (ROOT / "Makefile").read_text(), re.M)
    assert {"demo", "test", "wheel"} <= named <= set(" ".join(phony).split())


def test_the_docs_name_the_packages_that_the_build_needs():
    script = (ROOT / "scripts/system_packages.sh").read_text()
    needed = {*re.search(r"build\) wanted=\((.*?)\)", script, re.S)[1].split(), "npm"} - {"ccache"}
    for page in ("README.md", "docs/building.md"):
        line = re.search(r"apt-get install ((?:.*\\\n)*.*)", (ROOT / page).read_text())[1]
        assert set(line.replace("\\", "").split()) == needed


def test_finding_a_request(run):
    first, *trace = run(sys.executable, ROOT / "examples/find_request.py").splitlines()
    read, rows, request = re.fullmatch(r"Read (\S+) of (\S+) rows to find (\S+)", first).groups()
    assert int(read.replace(",", "")) * 10 < int(rows.replace(",", ""))
    assert [request in line for line in trace] == [False, True, False, False]


def test_serving_features(run):
    _, batch, written = run(sys.executable, ROOT / "examples/serve_features.py").splitlines()
    assert re.findall(r"'user_id': (\w+)", batch) == ["21", "None", "700"]
    assert written == "[{'user_id': 5, 'score': 0.5}]"


def test_everything_public_has_a_docstring():
    classes = [hayfork.Database, hayfork.Result, hayfork.Table, hayfork.Cursor]
    members = [m for each in classes for name, m in vars(each).items() if name[0] != "_"]
    assert [each for each in [hayfork.connect, *classes, *members] if not each.__doc__] == []


@pytest.mark.parametrize("page", ["architecture.md", "contributing.md"])
def test_the_source_files_that_a_page_names_exist(page):
    named = re.findall(r"`([\w/]+/\w+\.(?:h|cc))`", (ROOT / "docs" / page).read_text())
    assert len(named) > 5
    assert [
        name for name in named if not any((at / name).exists() for at in (ROOT, ROOT / "src"))
    ] == []
