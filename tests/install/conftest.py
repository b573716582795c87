"""Places outside the checkout to install into. `make test-install` runs these tests."""

import pytest
from places import Place


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)
