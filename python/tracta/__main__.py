"""The `tracta` command: this process becomes the program that the package carries."""

import os
import sys


def main() -> None:
    os.execv(os.path.join(os.path.dirname(__file__), "tracta"), ["tracta", *sys.argv[1:]])


if __name__ == "__main__":
    main()
