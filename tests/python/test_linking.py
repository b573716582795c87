"""pyarrow's libparquet exports a part of OpenSSL, which must not be mixed with any other."""

import subprocess
import sys
from pathlib import Path

import pytest

import hayfork

PACKAGE = Path(hayfork._native.__file__).parent


def test_pythons_own_openssl_works_after_the_import():
    code = "import hayfork, hashlib, ssl; print(hashlib.sha256().hexdigest()[:8])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "e3b0c442\n")


@pytest.mark.parametrize("pattern", ["_native*.so", "bin/hayfork", "bin/hayfork-serve"])
def test_no_symbol_of_openssl_is_imported_or_exported(pattern):
    (binary,) = PACKAGE.glob(pattern)
    listing = subprocess.check_output(["nm", "--dynamic", "--just-symbols", binary], text=True)
    symbols = listing.split()
    assert any("arrow" in symbol for symbol in symbols)
    prefixes = ("SSL_", "OPENSSL_", "EVP_", "CRYPTO_", "ERR_", "BIO_", "X509_", "HMAC", "SHA256")
    assert [symbol for symbol in symbols if symbol.startswith(prefixes)] == []
