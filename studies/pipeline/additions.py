"""Adding conditions to a study that is built, without moving its split or its items.

The same study file must always give the same stimuli. So the order in which the conditions came
is written into that file, and nothing else remembers it.
"""

import logging
import tomllib

import tomli_w
from pydantic import ValidationError

from eigenlips.errors import InputError
from eigenlips.stimuli.settings import StimulusSettings
from eigenlips.storage.files import read_text, write_text
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.coder_inputs import coder_inputs
from eigenlips.study.pipeline.stamps import load_stamp, why_outdated
from eigenlips.study.settings import Settings, check_settings

_DECIDE_THE_SPLIT = ("seed", "words", "items", "words_per_item", "test_share", "words_needed")
_HEADING = """

# Added by eigenlips: the conditions from before others were added, which keep their coder and
# their items. Delete this table to have all the items drawn anew.
[[stimuli.earlier]]
"""

log = logging.getLogger(__name__)


def note_added_conditions(study: Study) -> None:
    """If conditions have been added since the stimuli were made, list the earlier ones.

    Parameters
    ----------
    study : Study
        Its ``study.toml`` gains a ``[[stimuli.earlier]]`` table, and is read again.
    """
    stages = _unlisted_stages(study)
    if not stages or study.response_files() or why_outdated(study, "import"):
        return
    text = read_text(study.file).rstrip()
    for names in stages:
        text += _HEADING + tomli_w.dumps({"conditions": names})
    try:
        settings = check_settings(tomllib.loads(text), study.file)
        if not _has_the_same_split(study, settings):
            return
        _try_drawing(study, settings)
    except (InputError, tomllib.TOMLDecodeError):
        log.warning("The new conditions do not fit beside the others, so all are drawn anew.")
        return
    write_text(study.file, text)
    study.settings = settings
    log.warning(
        "The %d earlier conditions keep their coder, and their items as far as the recordings "
        "reach. They are now listed at the end of %s.",
        len(stages[-1]),
        study.file,
    )


def _unlisted_stages(study: Study) -> list[list[str]]:
    """Return the conditions at each stage that the design has outgrown and its file omits."""
    stamped = load_stamp(study, "stimuli").settings
    table = {key[len("stimuli.") :]: v for key, v in stamped.items() if key.startswith("stimuli.")}
    if not table:
        return []
    try:
        then = _names(StimulusSettings.model_validate(table))
    except ValidationError:
        return []
    now = _names(study.settings.stimuli)
    if not set(then[-1]) < set(now[-1]):
        return []
    return [names for names in then if names not in now]


def _names(settings: StimulusSettings) -> list[list[str]]:
    return [[condition.name for condition in stage.crossed] for stage in settings.stages]


def _has_the_same_split(study: Study, settings: Settings) -> bool:
    """Whether nothing else has changed that moves the split, and with it every item."""
    then, now = load_stamp(study, "code").settings, dict(coder_inputs(settings))
    return all(then.get(key) == now[key] for key in _DECIDE_THE_SPLIT)


def _try_drawing(study: Study, settings: Settings) -> None:
    """Raise InputError if the present split has too few tokens for the grown design."""
    from eigenlips.stimuli.design.dealing import draw_items
    from eigenlips.study.coder_index import load_coders
    from eigenlips.study.steps.coders import gather_pool

    pool, test = gather_pool(study), load_coders(study).test
    track = settings.sitting.adaptive.factor
    draw_items(pool, test, settings.stimuli, seed=settings.seed, track=track, warn=False)
