"""Words that stand in for what a template leaves open.

`{{ db }}.raw.orders` is parsed as `zzunsetkqhdwmxazz.raw.orders`, and every edge with such a word
at one end is then left out. So no name is guessed, and what each variable costs can be counted.
"""

import re
from string import ascii_lowercase

from collector.model.keys import key_of
from collector.model.problems import Problem, ProblemCode
from collector.model.templates import unset_variable

_LETTERS = 8
UNSET_WORD = re.compile(rf"zzunset[a-z]{{{_LETTERS}}}zz", re.IGNORECASE)
VARIABLE_NAME = re.compile(r"[A-Za-z_][\w.:-]*+")


class Unset(dict[str, str]):
    """The variable or call that each word stands for."""

    def word(self, label: str, arguments: str = "") -> str:
        """It has no digits, which would make it look like the name of a scratch table."""
        key = key_of(label, arguments)
        letters = "".join(ascii_lowercase[key // 26**place % 26] for place in range(_LETTERS))
        word = f"zzunset{letters}zz"
        self[word] = label
        return word

    def labels_in(self, text: str) -> list[str]:
        words = (word.lower() for word in UNSET_WORD.findall(text))
        return list(dict.fromkeys(self[word] for word in words if word in self))

    def restored(self, text: str) -> str:
        """For people to read."""
        return UNSET_WORD.sub(lambda found: f"${{{self.get(found[0].lower(), '')}}}", text)


def problem_of(label: str) -> Problem:
    if VARIABLE_NAME.fullmatch(label):
        return unset_variable(label)
    return Problem(
        ProblemCode.TEMPLATE_ERROR, f"the template uses {label}, which cannot be worked out"
    )
