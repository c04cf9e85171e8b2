"""The `textward` command."""

import io
import os
import signal
import sys
import threading
import traceback
from types import FrameType
from typing import NoReturn

from textward import __version__
from textward.commands.memory import import_for_good, keep_freed_memory
from textward.commands.verbs import VERBS
from textward.errors import TextwardError, first_line, unknown

_STOPPED = "Stopped. The same command resumes the run."
_INTERRUPTED = 130


def _usage() -> str:
    verbs = "".join(
        f"  {verb:11}{about}\n{'':15}textward {verb} {example}\n" for verb, (about, example) in VERBS.items()
    )
    return f"usage: textward VERB [OPTION=VALUE ...]\n\n{verbs}\n`textward VERB --help` lists a verb's options."


def _run(verb: str, arguments: list[str]) -> None:
    import_for_good(f"textward.commands.{verb}", "textward.commands.dispatch")
    from textward.commands.dispatch import dispatch
    from textward.commands.manual import manual

    if {"-h", "--help"} & set(arguments):
        print(manual(verb, *VERBS[verb]))
    else:
        keep_freed_memory()
        dispatch(verb, arguments)


def _run_command(arguments: list[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(_usage())
    elif arguments[0] == "--version":
        print(f"textward {__version__}")
    elif arguments[0] not in VERBS:
        raise unknown("command", arguments[0], VERBS)
    else:
        _run(arguments[0], arguments[1:])


def _fail(message: object, code: int = 1) -> NoReturn:
    print(f"textward: {message}", file=sys.stderr)
    sys.exit(code)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Raised inside an import, KeyboardInterrupt is swallowed or turned into another error, so end there and then.

    That is as safe as any kill: files are whole or absent.
    """
    if any(caller.f_code.co_filename.startswith("<frozen importlib") for caller, _ in traceback.walk_stack(frame)):
        os.write(2, f"textward: {_STOPPED}\n".encode())
        os._exit(_INTERRUPTED)
    raise KeyboardInterrupt


def main(verb: str | None = None) -> None:
    """Run the command line. With TEXTWARD_DEBUG set, errors keep their tracebacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may not fit the console's encoding
    in_main_thread = threading.current_thread() is threading.main_thread()
    if in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        _run_command([verb, *sys.argv[1:]] if verb else sys.argv[1:])
    except (TextwardError, OSError, KeyboardInterrupt) as error:
        if os.environ.get("TEXTWARD_DEBUG"):
            raise
        if isinstance(error, KeyboardInterrupt):
            _fail(_STOPPED, _INTERRUPTED)
        if isinstance(error, TextwardError):
            _fail(error)
        _fail(f"{first_line(error)}. Check the path, its permissions and the free space, then run again.")
