"""The words of a text, found several times faster than by a regular expression."""

import re


class Words:
    """Finds runs of letters, digits, underscores and `signs`."""

    def __init__(self, signs: str = "") -> None:
        self._run = re.compile(rf"[\w{re.escape(signs)}]++")
        self._breaks = bytes(code if self._run.match(chr(code)) else 32 for code in range(256))

    def of(self, text: str) -> set[str]:
        if text.isascii():
            return set(text.encode().translate(self._breaks).decode().split())
        return set(self._run.findall(text))
