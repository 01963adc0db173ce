"""Run benchmarks by name, one after another, and print their tables as Markdown.

    python benchmarks/run.py                  lists them
    python benchmarks/run.py coder rendering  runs those two
    python benchmarks/run.py performance      runs all that docs/performance.md holds, in its order

A benchmark is any script in this folder that runs as a program. Each gets a process of its own.
"""

import ast
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).parent
WITH_ARGUMENTS = {
    "commands-large": ["commands.py", "hd", "grid10"],
    "hmmlearn": ["hmm.py", "--hmmlearn"],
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
        for path in sorted(FOLDER.glob("*.py"))
        if path.stem != "run" and '"__main__"' in path.read_text(encoding="utf-8")
    ]
    return {path.stem: [path.name] for path in scripts} | WITH_ARGUMENTS


def describe(script, *arguments):
    docstring = ast.get_docstring(ast.parse((FOLDER / script).read_text(encoding="utf-8")))
    return f"{script} {' '.join(arguments)}" if arguments else docstring.splitlines()[0]


def run(name, script, *arguments):
    """Run one benchmark, and return whether it ended well."""
    print(f"\n## {name}", flush=True)
    start = time.perf_counter()
    status = subprocess.call([sys.executable, FOLDER / script, *arguments])
    print(f"\n{name} took {time.perf_counter() - start:.0f} s.", flush=True)
    return status == 0


def main(asked):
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
    failed = [name for name in names if not run(name, *benchmarks[name])]
    if failed:
        sys.exit(f"\nThese failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
