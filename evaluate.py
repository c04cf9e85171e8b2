"""The same as `textward evaluate`."""

from textward.commands.cli import main

if __name__ == "__main__":
    main("evaluate")
