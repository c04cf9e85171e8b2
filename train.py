"""The same as `textward train`."""

from textward.commands.cli import main

if __name__ == "__main__":
    main("train")
