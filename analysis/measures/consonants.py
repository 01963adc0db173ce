"""The place, manner and voicing of consonants that are written in IPA or SAMPA."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

Features = dict[str, dict[str, str]]
"""For each feature, the class of each word."""

# A manner and a place; the voiceless consonants; the voiced ones. Each is in IPA, and in SAMPA too
# where that differs.
_CHART = (
    ("stop", "bilabial", "p", "b"),
    ("stop", "alveolar", "t", "d"),
    ("stop", "retroflex", "ʈ t`", "ɖ d`"),
    ("stop", "palatal", "c", "ɟ J\\"),
    ("stop", "velar", "k", "ɡ g"),
    ("stop", "uvular", "q", "ɢ G\\"),
    ("stop", "glottal", "ʔ ?", ""),
    ("nasal", "bilabial", "", "m"),
    ("nasal", "labiodental", "", "ɱ F"),
    ("nasal", "alveolar", "", "n"),
    ("nasal", "retroflex", "", "ɳ n`"),
    ("nasal", "palatal", "", "ɲ J"),
    ("nasal", "velar", "", "ŋ N"),
    ("fricative", "bilabial", "ɸ p\\", "β B"),
    ("fricative", "labiodental", "f", "v"),
    ("fricative", "dental", "θ T", "ð D"),
    ("fricative", "alveolar", "s", "z"),
    ("fricative", "postalveolar", "ʃ S", "ʒ Z"),
    ("fricative", "retroflex", "ʂ s`", "ʐ z`"),
    ("fricative", "palatal", "ç C ɕ s\\", "ʝ j\\ ʑ z\\"),
    ("fricative", "velar", "x", "ɣ G"),
    ("fricative", "uvular", "χ X", "ʁ R"),
    ("fricative", "pharyngeal", "ħ X\\", "ʕ ?\\"),
    ("fricative", "glottal", "h", "ɦ h\\"),
    ("affricate", "labiodental", "pf", ""),
    ("affricate", "alveolar", "ts ʦ", "dz ʣ"),
    ("affricate", "postalveolar", "tʃ ʧ tS", "dʒ ʤ dZ"),
    ("affricate", "retroflex", "ʈʂ tʂ ts`", "ɖʐ dʐ dz`"),
    ("affricate", "palatal", "tɕ ʨ ts\\", "dʑ ʥ dz\\"),
    ("liquid", "alveolar", "", "l ɫ 5 r ɹ r\\ ɾ 4"),
    ("liquid", "retroflex", "", "ɭ l` ɻ r\\` ɽ r`"),
    ("liquid", "palatal", "", "ʎ L"),
    ("liquid", "uvular", "", "ʀ R\\"),
    ("glide", "bilabial", "ʍ W", "w ɥ H"),
    ("glide", "labiodental", "", "ʋ P v\\"),
    ("glide", "palatal", "", "j"),
)
_CONSONANTS = {
    symbol: {"place": place, "manner": manner, "voicing": voicing}
    for manner, place, *rows in _CHART
    for voicing, symbols in zip(("voiceless", "voiced"), rows, strict=True)
    for symbol in symbols.split()
}
_VOWELS = "[aeiouyɑɐɒæɛəɜɪɔʊʌøœɨɯAEIOUYVQ@{3629:ː]*"
_SYLLABLE = re.compile(f"({_VOWELS})(.+?)({_VOWELS})")
# Stress, syllable breaks, ties, and the marks of aspiration and of a second articulation.
_MARKS = re.compile("_[hwj]|[ˈˌ\"'.ʰʱʷʲˠˤ_\u035c\u0361]")


def consonant_features(words: Collection[str]) -> Features:
    """Classify syllables such as ``aʃa``, ``aSa`` or ``ba`` by their consonants.

    Parameters
    ----------
    words : collection of str

    Returns
    -------
    dict
        The class of each word for ``place``, ``manner`` and ``voicing``. Empty unless every word
        is one consonant with vowels that another word has too.

    Examples
    --------
    >>> consonant_features(["apa", "aZa", "aŋa"])["manner"]
    {'apa': 'stop', 'aZa': 'fricative', 'aŋa': 'nasal'}
    >>> consonant_features(["one", "two"])
    {}
    """
    syllables = _syllables(words)
    if not syllables or alone_in_their_vowels(words):
        return {}
    return {
        feature: {word: _CONSONANTS[parts[1]][feature] for word, parts in syllables.items()}
        for feature in ("place", "manner", "voicing")
    }


def alone_in_their_vowels(words: Collection[str]) -> list[str]:
    """Return the syllables whose vowels no other has, which therefore tell the consonant.

    Parameters
    ----------
    words : collection of str

    Returns
    -------
    list of str
        Empty unless every word is such a syllable.

    Examples
    --------
    >>> alone_in_their_vowels(["bi", "di", "ke"])
    ['ke']
    """
    vowels = {word: (before, after) for word, (before, _, after) in _syllables(words).items()}
    counts = Counter(vowels.values())
    return [word for word in vowels if counts[vowels[word]] == 1]


def _syllables(words: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Return each word's first vowels, consonant and last vowels, if all the words are so made."""
    syllables = {}
    for word in words:
        match = _SYLLABLE.fullmatch(_MARKS.sub("", unicodedata.normalize("NFC", word)))
        if not match or match[2] not in _CONSONANTS:
            return {}
        if not match[1] and not match[3]:  # c and q name letters too
            return {}
        syllables[word] = match.groups()
    return syllables
