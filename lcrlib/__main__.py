"""`python -m lcrlib` is the `lcrlib` command."""

from lcrlib._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
