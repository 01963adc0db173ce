"""The ``eigenlips`` command: parse the arguments, call one function, print."""

import atexit
import errno
import gc
import importlib
import io
import logging
import sys
import tempfile
from concurrent.futures import BrokenExecutor
from typing import Any

import click

from eigenlips import __version__
from eigenlips.errors import InputError
from eigenlips.storage.files import PARTIAL

COMMANDS = (
    *("demo", "download", "init", "build", "status"),
    *("import", "review", "code", "stimuli"),
    *("export", "check-display", "calibrate", "run", "merge"),
    *("simulate", "recognize", "analyze", "power", "share"),
    *("train", "transcribe", "track", "evaluate"),
)
"""In the order of use. Each is the ``command`` of the module of its name."""
_OTHER_SPELLINGS = {"analyse": "analyze", "recognise": "recognize"}


class _Mistake(click.ClickException):
    exit_code = 2


def _explain(error: OSError) -> str:
    file = str(error.filename2 or error.filename or "")  # the second was to be replaced
    file = file.partition(PARTIAL)[0]
    fixes: dict[int | None, str] = {
        errno.ENOSPC: "Make room on the disk",
        errno.EACCES: "Close any program that has it open, or check its permissions",
    }
    fix = fixes.get(error.errno, "Mend that")
    if error.errno == errno.ENOSPC and not file:  # a failed write does not say where it went
        fix += f" that you are writing to, or on that of {tempfile.gettempdir()} (TMPDIR)"
    message = f"{error.strerror or error}. {fix}, and run the command again."
    return f"{file}: {message}" if file else message


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        cmd_name = _OTHER_SPELLINGS.get(cmd_name, cmd_name)
        if cmd_name not in COMMANDS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name.replace("-", "_")
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        command.short_help = (command.help or "").partition("\n")[0]  # or click would cut it short
        return command

    def main(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no κ or −
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _Mistake(str(error)) from error
        except KeyboardInterrupt:
            click.echo("\nStopped. The same command carries on from here.", err=True)
            ctx.exit(130)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise _Mistake(_explain(error)) from error
        except (MemoryError, BrokenExecutor) as error:
            raise click.ClickException(
                "The computer ran out of memory, or a worker process was stopped. Run the command "
                "again, with `--jobs 1` if it has that option."
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="eigenlips")
def main() -> None:
    """Code video of a talking mouth with PCA, and see who can still read it."""
    log = logging.getLogger("eigenlips")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    # Or Python would search all the libraries' objects for garbage on its way out, for 0.2 s.
    atexit.register(gc.freeze)
