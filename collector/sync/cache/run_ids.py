"""The ids in a statement's names, so that a parse with TMP_1a2b3c4d serves TMP_5e6f7a8b too."""

import re

from collector.model.per_run import UUID

# Not a letter and a date, such as a20261221, which BigQuery folds into a date shard's name.
_ID = re.compile(
    rf"_({UUID}|(?=[a-f]*+\d)[0-9a-f]{{8,}}+)(?![a-z0-9])(?<!\D(?:19|2[01])\d{{6}})",
    re.IGNORECASE,
)
_MOST_IDS = 20


class RunIds:
    """Swaps a text's ids for numbered marks and back, in both cases that a name may fold to."""

    def __init__(self, ids: list[str]) -> None:
        self._marks = {
            spelling: f"\ue000{number}{case}\ue000"
            # The longest first, as one id may lie within another.
            for number, id_ in sorted(enumerate(ids), key=lambda each: -len(each[1]))
            for case, spelling in (("u", id_.upper()), ("l", id_.lower()))
        }
        # A name's form may tell a scratch table, so only ids of one form stand for each other.
        self.form = " ".join(re.sub("[^-_]", "x", id_) + str(id_.isdigit()) for id_ in ids)

    @classmethod
    def of(cls, text: str) -> "RunIds | None":
        ids = list(dict.fromkeys(map(str.lower, _ID.findall(text))))
        return cls(ids) if 0 < len(ids) <= _MOST_IDS and "\ue000" not in text else None

    def marked(self, text: str) -> str:
        for spelling, mark in self._marks.items():
            text = text.replace(spelling, mark)
        return text

    def filled(self, text: str) -> str:
        for spelling, mark in self._marks.items():
            text = text.replace(mark, spelling)
        return text
