"""pip builds the package from its sources."""

import shutil

import pytest
from places import ROOT, from_checkout


def check(place):
    place.check_package()
    (module,) = place.folder.glob("venv/lib/*/site-packages/hayfork/_native*.so")
    assert from_checkout(place.libraries_of(module)) == []


def copy_sources(place):
    listed = place.run("git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard")
    for name in listed.splitlines():
        if (ROOT / name).is_file():
            (place.folder / "sources" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, place.folder / "sources" / name)
    return place.folder / "sources"


@pytest.mark.compiles
def test_from_git(place):
    place.pip_install(f"git+file://{ROOT}")
    check(place)


@pytest.mark.compiles
def test_from_a_folder(place):
    sources = copy_sources(place)
    place.pip_install(sources)
    shutil.rmtree(sources)
    check(place)


def test_missing_system_packages_are_named(place):
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON -DCMAKE_DISABLE_FIND_PACKAGE_yaml-cpp=ON"
    place.pip_install("pip")
    done = place.attempt(place.bin / "pip", "install", copy_sources(place), CMAKE_ARGS=hidden)
    assert done.returncode != 0
    assert "sudo apt-get install libfmt-dev libyaml-cpp-dev\n" in done.stderr
