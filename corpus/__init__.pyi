from .clips import Clip as Clip
from .clips import Token as Token
from .clips import Utterance as Utterance
from .clips import Word as Word
from .clips import find_utterances as find_utterances
