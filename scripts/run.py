"""`evogym-search`, from a fresh checkout: installs it into .venv if need be, then runs it."""

import sys

import environment

if __name__ == "__main__":
    environment.install()
    sys.exit(environment.run_program("evogym-search", *sys.argv[1:]))
