"""ArgKP and UKPConvArg: texts for and against a topic."""

import html
from typing import TYPE_CHECKING

from skarg._utils.parameters import check
from skarg.datasets._bunch import check_complete
from skarg.datasets._catalog import CORPORA
from skarg.datasets._locate import locate
from skarg.datasets._rows import read_rows
from skarg.io import StrPath

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.utils import Bunch

_ARGKP_SIZES = {"train": 5583, "dev": 932}
# By the start of a debate's file names: a statement of one side, and the start of that side's name.
_DEBATES = {
    "ban-plastic": ("Plastic water bottles should be banned", "yes"),
    "christianity": ("Christianity is better than atheism", "christianity"),
    "evolution": ("Evolution is right and creation is wrong", "evolution"),
    "firefox": ("Firefox is better than Internet Explorer", "it-has"),
    "gay-marriage": ("Allowing gay marriage is right", "allowing-gay-marriage-is-right"),
    "human-growth": ("Should parents use spanking as an option to discipline?", "yes"),
    "if-your-spouse": ("If your spouse committed murder, would you turn them in?", "yes"),
    "india": ("India has the potential to lead the world", "yes"),
    "is-it-better": ("It is better to have a lousy father than to be fatherless", "lousy"),
    "is-porn": ("Is porn wrong?", "yes"),
    "is-the-school": ("Is the school uniform a good idea?", "good"),
    "personal": ("Advancing the common good is better than personal pursuit", "advancing"),
    "pro-choice": ("Abortion should be a woman's choice", "pro-choice"),
    "should-physical": ("Should physical education be mandatory in schools?", "yes"),
    "tv": ("TV is better than books", "tv"),
    "william": ("William Farquhar ought to be honoured as the founder of Singapore", "yes"),
}


def load_argkp(subset: str = "all", path: StrPath | None = None) -> "Bunch":
    """Load ArgKP: one-sentence arguments for and against 28 topics, with their key points.

    A key point is a short statement of a reason that many arguments give. The corpus (Bar-Haim et
    al., 2020) has 6,515 arguments, under the licence CDLA-Sharing 1.0.

    Parameters
    ----------
    subset : {"all", "train", "dev"}, default="all"
        The part of the shared task's split to load. No topic is in both parts.
    path : str or path-like, optional
        A folder or zip archive. By default the corpus is in ``$SKARG_DATA``, or is downloaded once.

    Returns
    -------
    sklearn.utils.Bunch
        ``data`` is a table with the columns ``text`` and ``topic``, and ``frame`` also has
        ``stance``. ``target`` is "for" or "against", and ``groups`` holds the topics.
        ``key_points`` is a table like ``frame``. ``matches[i, j]`` is 1 if text ``i`` makes key
        point ``j``, 0 if it does not, and NaN if that is unknown. ``DESCR`` has the citation.
    """
    import pandas as pd

    check("subset", subset, ["all", *_ARGKP_SIZES])
    splits = list(_ARGKP_SIZES) if subset == "all" else [subset]
    _, folder = locate(CORPORA["argkp"], path, f"arguments_{splits[0]}.csv")

    def read(name: str) -> "pd.DataFrame":
        files = [folder / f"{name}_{split}.csv" for split in splits]
        return pd.concat(pd.read_csv(file, index_col=0, keep_default_na=False) for file in files)

    texts = read("arguments")
    points = read("key_points")
    labels = read("labels")
    check_complete(len(texts), sum(_ARGKP_SIZES[split] for split in splits), "arguments", folder)
    matches = labels.pivot(columns="key_point_id", values="label")
    matches = matches.reindex(texts.index, columns=points.index).to_numpy(float)
    texts, points = (
        table.set_axis(["text", "topic", "stance"], axis=1)
        .assign(stance=table.stance.map({1: "for", -1: "against"}))
        .reset_index(drop=True)
        for table in (texts, points)
    )
    return _bunch(texts, "argkp", key_points=points, matches=matches)


def load_ukpconvarg(subset: str = "all", path: StrPath | None = None) -> "Bunch":
    """Load UKPConvArg1: forum posts on the two sides of 16 debates.

    The corpus (Habernal and Gurevych, 2016) has 1,052 posts, under CC BY 4.0. A post's stance is
    the side that it was posted on. The topics are skarg's wordings of the debates' titles.

    Parameters
    ----------
    subset : {"all"}, default="all"
        There is no official split.
    path : str or path-like, optional
        A folder or zip archive. By default the corpus is in ``$SKARG_DATA``, or is downloaded once.

    Returns
    -------
    sklearn.utils.Bunch
        The fields that :func:`load_argkp` describes, without ``key_points`` and ``matches``.
    """
    import pandas as pd

    check("subset", subset, ["all"])
    _, folder = locate(CORPORA["ukpconvarg"], path, "UKPConvArg1-Ranking-CSV/*.csv")
    rows = []
    for start, (topic, side) in _DEBATES.items():
        for file in sorted(folder.glob(f"{start}*.csv")):
            stance = "for" if file.stem.partition("_")[2].startswith(side) else "against"
            for _, (text,) in read_rows(file, ["argument"]):
                rows.append((html.unescape(text.replace(" <br/> ", "\n")), topic, stance))
    check_complete(len(rows), 1052, "posts", folder)
    return _bunch(pd.DataFrame(rows, columns=["text", "topic", "stance"]), "ukpconvarg")


def _bunch(frame: "pd.DataFrame", name: str, **more: object) -> "Bunch":
    from sklearn.utils import Bunch

    return Bunch(
        data=frame[["text", "topic"]],
        target=frame.stance.to_numpy(str),
        groups=frame.topic.to_numpy(str),
        frame=frame,
        DESCR=CORPORA[name].describe(),
        **more,
    )
