"""An item: the words that one stimulus shows."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from eigenlips.corpus.clips import Token


@dataclass(frozen=True)
class Item:
    """The words that one stimulus shows. In a notebook, its tokens play as they were recorded.

    Attributes
    ----------
    name : str
        Its utterance's name, or those of a spliced item's utterances joined with ``+``.
    tokens : tuple of Token
        In the order in which they are shown.
    """

    name: str
    tokens: tuple[Token, ...]

    @property
    def target(self) -> str:
        """The right answer."""
        return " ".join(token.word.text for token in self.tokens)

    def __repr__(self) -> str:
        return f"<Item {self.name!r}: {self.target!r}>"

    def _repr_html_(self) -> str:
        videos = "".join(token._repr_html_() for token in self.tokens)
        return f'<p>{escape(repr(self))}</p><div style="display:flex;flex-wrap:wrap">{videos}</div>'


def tokens_of(sets: Iterable[list[Item]]) -> set[Token]:
    """Return every token that some sets of items use."""
    return {token for items in sets for item in items for token in item.tokens}
