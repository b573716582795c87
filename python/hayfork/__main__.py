"""`python -m hayfork` is the `hayfork` command."""

from _hayfork_program import main

main()
