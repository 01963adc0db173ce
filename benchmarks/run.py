"""Run benchmarks by name, one after another, and print their tables as Markdown.

    python benchmarks/run.py                     lists them
    python benchmarks/run.py coder rendering     runs those two
    python benchmarks/run.py performance         runs all that docs/performance.md holds, in order
    python benchmarks/run.py doubts -- --tuning  gives one its own arguments

A benchmark is any script in or below this folder that runs as a program. Each gets a process of its
own, which can import this folder's modules.
"""

import ast
import os
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).parent
WITH_ARGUMENTS = {
    "commands-large": ["commands.py", "hd", "grid10"],
    "hmmlearn": ["machines/hmm.py", "--hmmlearn"],
}
PERFORMANCE = [
    "whole_study",
    "commands",
    "commands-large",
    "importing",
    "coder",
    "rendering",
    "designs",
    "sound",
    "hmmlearn",
    "direct_estimation",
    "tracking",
    "report",
    "mixed_model",
    "playback",
    "functions",
]


def find_benchmarks():
    """Return each benchmark's script and arguments, by name."""
    scripts = [
        path
        for path in sorted(FOLDER.rglob("*.py"))
        if path.stem != "run" and '"__main__"' in path.read_text(encoding="utf-8")
    ]
    return {path.stem: [path.relative_to(FOLDER).as_posix()] for path in scripts} | WITH_ARGUMENTS


def describe(script, *arguments):
    docstring = ast.get_docstring(ast.parse((FOLDER / script).read_text(encoding="utf-8")))
    return f"{script} {' '.join(arguments)}" if arguments else docstring.splitlines()[0]


def run(name, script, *arguments):
    """Run one benchmark, and return whether it ended well."""
    print(f"\n## {name}", flush=True)
    start = time.perf_counter()
    search = os.pathsep.join(filter(None, [str(FOLDER.resolve()), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, FOLDER / script, *arguments]
    status = subprocess.call(command, env=os.environ | {"PYTHONPATH": search})
    print(f"\n{name} took {time.perf_counter() - start:.0f} s.", flush=True)
    return status == 0


def main(asked, arguments):
    benchmarks = find_benchmarks()
    names = []
    for name in asked:
        names += PERFORMANCE if name == "performance" else [name.removesuffix(".py")]
    unknown = [name for name in names if name not in benchmarks]
    if unknown or not names:
        print(__doc__)
        for name, command in benchmarks.items():
            print(f"{name:<19}{describe(*command)}")
        sys.exit(f"\nThere is no benchmark {', '.join(unknown)}." if unknown else 0)
    failed = [name for name in names if not run(name, *benchmarks[name], *arguments)]
    if failed:
        sys.exit(f"\nThese failed: {', '.join(failed)}.")


if __name__ == "__main__":
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    main(words[:end], words[end + 1 :])
