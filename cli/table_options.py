"""The options that say how trial tables are read, which ``analyze`` and ``power`` share."""

import functools
from collections.abc import Callable
from typing import Any

import click


def _one_of(*values: str, help: str) -> dict[str, Any]:
    return {"type": click.Choice(values), "help": help}


def _repeated(metavar: str, help: str) -> dict[str, Any]:
    return {"multiple": True, "metavar": metavar, "help": f"{help} May be repeated."}


# Each is a keyword of `read_trials`, but for the vocabulary.
_OPTIONS: dict[tuple[str, str], dict[str, Any]] = {
    ("--column", "columns"): _repeated(
        "[FILES:]OURS=YOURS", "A table's own name for a column, such as subject=participant."
    ),
    ("--subject-from-name", "subject_from_name"): {
        "is_flag": True,
        "help": "Each file is one subject, who has the file's name.",
    },
    ("--name-pattern", "name_pattern"): {
        "metavar": "PATTERN",
        "help": 'Take columns from each file\'s name, as in "{subject}_{session}".',
    },
    ("--where", "where"): _repeated(
        "COLUMN=VALUE", "Only the rows with this value; with COLUMN!=VALUE, only the others."
    ),
    ("--factor", "factors"): _repeated(
        "COLUMN", "This column is a factor, such as snr. The table then needs no condition."
    ),
    ("--scoring", "scoring"): _one_of(
        *("position", "keywords", "whole", "correct"),
        help="Each word in its place, the words in any order, the whole item, or the column "
        "named correct.",
    ),
    ("--vocabulary", "vocabulary"): {
        "metavar": "WORDS",
        "help": "The words, as in null=0,eins=1,zwei=2; or a text file of them; or a study.",
    },
    ("--numerals", "numerals"): _one_of(
        "digits", "whole", "padded", help="13 is two words, one word, or 013 without its zero."
    ),
    ("--buttons", "buttons"): {
        "metavar": "BUTTON=WORD,...",
        "help": "The word that each response stands for, as in 0=moon,1=boat; or none.",
    },
    ("--same", "same"): _repeated("COLUMN", "In this column, AV is av, and 01 is 1."),
    ("--distinct", "distinct"): _repeated("COLUMN", "In this column, they differ."),
    ("--true", "true"): _repeated("FLAG=TEXT", "This text in a flag means yes."),
    ("--false", "false"): _repeated("FLAG=TEXT", "This text in a flag means no."),
    ("--groups", "groups"): _one_of(
        "between", "within", help="An id in two groups or files is two people, or one."
    ),
    ("--practice", "practice"): _one_of(
        "drop", "keep", help="What to do with rows that look like practice."
    ),
    ("--repeats", "repeats"): _one_of(
        "keep", help="Every row is a trial, though a file looks like a copy or a clip has two rows."
    ),
}


def table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options, and pass those that were used as the keywords ``reading``."""

    @functools.wraps(command)
    def with_reading(**arguments: Any) -> None:
        given = {keyword: arguments.pop(keyword) for _, keyword in _OPTIONS}
        reading = {keyword: value for keyword, value in given.items() if value}
        if "vocabulary" in reading:
            from eigenlips.study.standalone.trial_tables import read_vocabulary

            reading["vocabulary"] = read_vocabulary(reading["vocabulary"])
        command(reading=reading, **arguments)

    for names, settings in reversed(_OPTIONS.items()):
        with_reading = click.option(*names, **settings)(with_reading)
    return with_reading
