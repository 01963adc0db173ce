import numpy as np
import pytest
from scipy import ndimage

from eigenlips.errors import InputError
from eigenlips.experiments.psychopy import lettering
from eigenlips.experiments.psychopy.lettering import Lettering


def ink(text, within=(2000, 500)):
    return Lettering([text]).render(text, 40, within) > 100


def pieces(text):
    return ndimage.label(ink(text), np.ones((3, 3)))[1]


def test_arabic_letters_are_joined():
    assert pieces("م ح م د") == 4
    assert pieces("محمد") == 1


def test_hebrew_begins_on_the_right():
    tall_first = ink("לייי")
    top = np.flatnonzero(tall_first.any(axis=1))[0]
    assert np.flatnonzero(tall_first[top]).mean() > tall_first.shape[1] / 2


def test_letters_come_from_whichever_font_has_them(need):
    need(any(font.get_char_index(ord("三")) for _, font in lettering._installed()), "a CJK font")
    assert pieces("a三") == 4


def test_a_letter_or_a_font_that_is_not_installed_is_refused(monkeypatch):
    monkeypatch.setattr(lettering.font_manager, "findSystemFonts", list)
    with pytest.raises(InputError, match="三"):
        Lettering(["三"])
    with pytest.raises(InputError, match="No Such Sans"):
        Lettering(["a"], "No Such Sans")


@pytest.mark.parametrize("text", ["word " * 80, "w" * 100, "$x^$ {0}\n\n\ty", "", " "])
def test_any_text_fits_the_screen(text):
    picture = ink(text, (600, 300))
    assert picture.shape[0] <= 300 and picture.shape[1] <= 604
    assert picture.any() == bool(text.strip())
