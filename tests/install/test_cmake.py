"""`cmake --install`, and projects that find what it left."""

import shutil

import pytest
from doc_blocks import PAGES, blocks
from places import ROOT, Place, from_checkout

# What the docs' C++ takes as given.
PRELUDE = """
#include <iostream>
#include <arrow/api.h>
#include <arrow/json/from_string.h>
#include <hayfork/hayfork.h>

std::shared_ptr<arrow::RecordBatch> Orders(const char* rows) {
  const auto type = arrow::struct_({{"order_id", arrow::int64()}, {"email", arrow::utf8()},
                                    {"created_at", arrow::timestamp(arrow::TimeUnit::MICRO)}});
  return *arrow::RecordBatch::FromStructArray(*arrow::json::ArrayFromJSONString(type, rows));
}

arrow::Status Run() {
  const auto table = *arrow::Table::FromRecordBatches({Orders(R"([[123, "a@example.com", 0]])")});
  const auto arrow_table = table;
  const auto keys = table->column(0)->chunk(0);
  const auto batch = Orders(R"([[124, "b@example.com", 1]])");
"""
ENDING = """
  return arrow::Status::OK();
}

int main() { std::cout << Run().ToString(); }
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after the install, which must not matter."""
    place = Place(tmp_path_factory.mktemp("cmake"))
    place.run("cmake", "--install", ROOT / "build", "--prefix", place.folder / "first")
    return (place.folder / "first").rename(place.folder / "prefix")


def build(place, prefix, program):
    place.run("cmake", "-S", "project", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    place.run("cmake", "--build", "out")
    assert from_checkout(place.libraries_of(f"out/{program}")) == []
    return place.run(f"out/{program}")


def test_the_program(place, prefix):
    place.check_program(prefix / "bin/hayfork")
    assert from_checkout(place.libraries_of(prefix / "bin/hayfork")) == []


def test_the_example(place, prefix):
    shutil.copytree(ROOT / "examples/embed_hash_index", place.folder / "project")
    assert build(place, prefix, "embed_hash_index").splitlines() == [
        "700: user100@example.com",
        "701: absent",
        "a batch of 1000 keys found 1000 rows",
    ]


def test_the_docs_cmake_and_cpp(place, prefix):
    found = [block for page in PAGES for block in blocks(page)]
    (lines,) = (text for language, text in found if language == "cmake")
    scopes = [f"{{\n{text}}}\n" for language, text in found if language == "cpp"]
    project = place.folder / "project"
    project.mkdir()
    (project / "main.cc").write_text(PRELUDE + "".join(scopes) + ENDING)
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(Docs CXX)\n"
        f"add_executable(your_program main.cc)\n{lines}"
    )
    printed = build(place, prefix, "your_program")
    assert "a@example.com" in printed
    assert printed.endswith("OK")
