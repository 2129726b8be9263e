"""What the commands share: flags under headings, and errors as one plain message."""

import io
import json
import signal
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from linearlab.cli.flags import Flags
from linearlab.findings import InputError

WIDTH = 100
_CONTROLS = dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], " ")
_PLAIN = str.maketrans({"−": "-", "–": "-", "∞": "Inf", "²": "2", "×": "x", "≥": ">=", "≤": "<=", "…": "..."})


class Command(click.Command):
    def __init__(self, *arguments: Any, sections: Mapping[str, Flags], **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.sections = {title: list(flags.values()) for title, flags in sections.items()}
        self.params += [flag for flags in self.sections.values() for flag in flags]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = [flag for flags in self.sections.values() for flag in flags]
        own = [flag for flag in self.get_params(ctx) if isinstance(flag, click.Option) and flag not in listed]
        for title, flags in {"Options": own, **self.sections}.items():
            with formatter.section(title):
                formatter.write_dl([record for flag in flags if (record := flag.get_help_record(ctx))])

    def invoke(self, ctx: click.Context) -> Any:
        # By default the signal ends the process at once, and would leave a draft behind.
        is_main = threading.current_thread() is threading.main_thread()
        before = is_main and signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(printable(str(error))) from None
        finally:
            if is_main:
                signal.signal(signal.SIGTERM, before)


class Group(click.Group):
    def main(self, *arguments: Any, **settings: Any) -> Any:
        """On Windows, click would expand a quoted pattern into many arguments."""
        settings.setdefault("windows_expand_args", False)
        return super().main(*arguments, **settings)


def check_outputs(inputs: list[str], outputs: list[Path]) -> None:
    """Before the work, which may be long."""
    taken = {Path(file).expanduser().resolve() for file in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"'{path}' is named twice, so it would be overwritten. Give each output its own name.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"'{path}' cannot be written: its folder does not exist. Choose another place.")
        taken.add(path.resolve())


def printable(text: str) -> str:
    """Without control characters, through which a label in a file could command the terminal."""
    return text.translate(_CONTROLS)


def say(text: str) -> None:
    """Print for a reader, in whatever the terminal's encoding can show."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.encoding.lower().startswith("utf"):
        sys.stdout.reconfigure(errors="backslashreplace")
        text = text.translate(_PLAIN)
    print(printable(text))


def say_json(content: object) -> None:
    """Strict JSON in ASCII: a missing figure is null, and an infinite one is "Infinity" or "-Infinity"."""
    plain = json.loads(json.dumps(content), parse_constant=lambda name: None if name == "NaN" else name)
    print(json.dumps(plain, indent=2))
