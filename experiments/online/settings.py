"""The ``[online]`` table of ``study.toml``."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from eigenlips.settings import Section

_PROLIFIC = "https://app.prolific.com/submissions/complete?cc="


def _check_link(link: str) -> str:
    parts = urlsplit(link.strip())
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise ValueError(f"{link!r} is not a web address; give the whole link, from https://")
    return link.strip()


Link = Annotated[str, AfterValidator(_check_link)]


class HeadphoneSettings(Section):
    """The check that an online subject wears headphones, in a study with sound."""

    required: bool = True
    """true ends the sitting of someone who fails twice. false lets them go on, as someone who
    hears with one ear must. Either way, participants.tsv has the outcome."""
    failed_link: Link | None = Field(default=None, examples=[f"{_PROLIFIC}SCREENED"])
    """Where someone is sent whose sitting ends so."""
    volume: str = (
        "Put on your headphones.\nSet the volume so that this noise is clear but comfortable, "
        "and then leave it as it is.\n\nPress Space to go on."
    )
    """While noise is played at the study's level."""
    instructions: str = (
        "This checks your headphones. You will hear three bursts of noise, six times.\n"
        "One of the three has a faint tone hidden in it.\n\nPress Space to listen."
    )
    """Before the check."""
    question: str = "Which burst had the tone in it?"
    """Above the answers 1, 2 and 3."""
    again: str = (
        "Not all of those were right. Check that you wear headphones on both ears, and that no "
        "sound effects are on.\n\nPress Space to try once more."
    )
    """After a first failure."""
    failed: str = "This study needs headphones, and the check did not pass. Thank you for trying."
    """The last screen of someone who fails twice."""


class OnlineTextSettings(Section):
    """The texts that only the browser shows. The others are those of [sitting.text]."""

    information: str = (
        "This is a study of how people understand speech from short clips.\n\n"
        "Your answers and their timing are stored, with the kind of browser and screen that you "
        "use, and any id that you came here with. You may stop at any time by closing this tab."
    )
    """Shown before consent is asked for, if [sitting.consent] has no information."""
    card: str = (
        "Hold a bank card against the screen, or any card of that size.\nMake the box as wide as "
        "the card, with the slider or the arrow keys.\n\nThen press Space."
    )
    """Above the box that measures the screen."""
    distance: str = "Sit with your eyes {cm} cm from the screen.\n\nPress Space to go on."
    """After that, if [sitting.display] has width_degrees. {cm} is filled in."""
    loading: str = "Loading the clips: {done} of {total}"
    """{done} and {total} are filled in."""
    unsuitable: str = "This study needs a computer with a keyboard, and a recent browser."
    """For a phone, or a browser that cannot play the clips and time their frames."""
    too_small: str = (
        "This window is too small for the clips. Make it larger, or reload this page to measure "
        "the card again."
    )
    """In place of a clip that would not fit."""
    other_tab: str = "This study is now open in another tab. Please go on there."
    """In the first tab, when a second is opened."""
    fault: str = "Something went wrong. Check your connection, and reload this page to go on."
    """When a clip cannot be loaded or played."""
    sending: str = "Sending your answers. Please keep this tab open."
    """After the last trial."""
    not_sent: str = (
        "Your answers could not be sent. Check your connection and try again, or save them as a "
        "file and send that to the researcher."
    )
    """If that fails."""
    send_file: str = "Please save your answers as a file, and send it to the researcher."
    """After the last trial, if the results go to a file."""
    try_again: str = "Try again"
    """The button that sends the answers again."""
    save: str = "Save the file"
    """The button that saves them."""


class OnlineSettings(Section):
    """The study in a browser, as `eigenlips export --online` writes it."""

    results: Literal["file", "jatos", "datapipe"] = "file"
    """Where the answers go: to a "file" that the subject saves, or after each block to "jatos"
    or "datapipe"."""
    datapipe_id: str | None = Field(default=None, min_length=1, examples=["aB3dE5fG7hJ9"])
    """The experiment ID on DataPipe's dashboard."""
    datapipe_address: Link = "https://pipe.jspsych.org"
    """Change it only for a DataPipe of your own."""
    id_parameter: str = Field(default="PROLIFIC_PID", min_length=1)
    """The name of the subject's id in the page's address."""
    completion_link: Link | None = Field(default=None, examples=[f"{_PROLIFIC}C0DE1234"])
    """Where a subject is sent once the answers are safe. In any link, {id} is filled in."""
    declined_link: Link | None = Field(default=None, examples=[f"{_PROLIFIC}NOCONSENT"])
    """Where someone who declines is sent."""
    headphones: HeadphoneSettings = Field(default_factory=HeadphoneSettings)
    text: OnlineTextSettings = Field(default_factory=OnlineTextSettings)

    @model_validator(mode="after")
    def _datapipe_has_its_id(self) -> Self:
        if self.results == "datapipe" and not self.datapipe_id:
            raise ValueError('results = "datapipe" needs datapipe_id; copy it from the dashboard')
        if self.datapipe_id and self.results != "datapipe":
            raise ValueError(
                f'datapipe_id is given, but results is "{self.results}"; set results = "datapipe", '
                "or remove the id"
            )
        return self
