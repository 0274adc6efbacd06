import numpy as np
import pytest

from skarg.discussions._comments import sort_out

ENGLISH = [
    *["", "?", "👍", "Nimbyism", "Trams decongest overcrowded thoroughfares"],
    *["Unworkable, unloved, overbudget. Scrap.", "luv the tram, gr8 for me nan", "wast of mony"],
    *["Reopen Gorsaf Pontarddulais", "See https://example.org/de/strassenbahn-plaene.pdf first"],
    "My neighbour calls it 电车 and says that she would ride it every day.",
]
FOREIGN = [
    *["No queremos el tranvía", "Viel zu laut für uns", "Je suis contre le tramway"],
    *["Nie chcemy tramwaju", "Dydyn ni ddim eisiau tram", "反对", "Нет", "لا نريد الترام"],
]


def test_only_other_languages_are_set_aside_in_any_case_and_order():
    expected = dict.fromkeys(ENGLISH, False) | dict.fromkeys(FOREIGN, True)
    expected |= {text.upper(): True for text in FOREIGN}
    expected |= {text.upper(): False for text in ENGLISH if "Gorsaf" not in text}
    rng = np.random.default_rng(0)
    for _ in range(3):
        texts = rng.permutation(list(expected)).tolist()
        blank = [""] * len(texts)
        with pytest.warns(UserWarning, match="do not look like English"):
            stances = sort_out(texts, blank, blank, "Trams", english_only=True).plain
        is_set_aside = [stance == "not English" for stance in stances]
        assert dict(zip(texts, is_set_aside, strict=True)) == expected


def test_no_language_is_set_aside_for_a_model_of_the_users():
    blank = [""] * len(FOREIGN)
    assert set(sort_out(FOREIGN, blank, blank, "Trams", english_only=False).plain) == {None}
