import shlex

import click
import pandas as pd
import pytest

from eigenlips.analysis import read_trials
from eigenlips.analysis.trials.preparation import prepare
from eigenlips.cli.table_options import table_options
from eigenlips.errors import InputError


@pytest.fixture(scope="session")
def prepared():
    """prepared(table, "--scoring keywords"): what `analyze` would analyse with these options."""

    def read(sources, options=""):
        given = {}
        command = click.command()(table_options(lambda reading: given.update(reading)))
        command.main(shlex.split(options), standalone_mode=False)
        vocabulary = given.pop("vocabulary", None)
        sources = sources if isinstance(sources, list) else [sources]
        return prepare(read_trials(*sources, **given), vocabulary=vocabulary)

    return read


@pytest.fixture(scope="session")
def answered(prepared):
    """answered(table, option): check that the table stops and names the option, then use it."""

    def answer(sources, option, before=""):
        with pytest.raises(InputError) as stop:
            prepared(sources, before)
        assert option in [line.strip() for line in str(stop.value).splitlines()], stop.value
        return prepared(sources, f"{before} {option}")

    return answer


@pytest.fixture(scope="session")
def table():
    """table(targets, responses, **columns): one subject's trials of one condition."""

    def make(targets, responses, **columns):
        facts = {"subject": "01", "condition": "c", "item": list(range(len(targets)))}
        return pd.DataFrame(facts | {"target": targets, "response": responses} | columns)

    return make
