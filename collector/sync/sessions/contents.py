"""What a temporary table holds, in the form that sessions keep and the store gets.

Rows that are only added are kept as an addition to what was there. A thousand inserts into one
table would otherwise store a thousand ever longer copies.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from collector.model.keys import key_of
from collector.model.names import AssetName
from collector.model.per_run import looks_generated
from collector.model.routines import SessionMemory
from collector.model.steps import Use, Write
from collector.store.state.reader import StateReader
from collector.sync.cache.codec import decode, encode
from collector.sync.sessions.temp_tables import joined


@dataclass(slots=True, eq=False)
class Content:
    key: int
    text: str
    # All of it, or what was added to `base`. Either way it has the table's kind and columns.
    part: Write | Use | SessionMemory
    part_key: int
    base: "Content | None" = None
    _whole: Write | None = field(default=None, init=False)

    def whole(self) -> Write | None:
        """The base and all additions as one write. None for a session's defaults."""
        if self._whole is None:
            parts = [link.part for link in self._links() if isinstance(link.part, Write)]
            self._whole = joined(*reversed(parts)) if parts else None
        return self._whole

    def with_added(self, part: Write) -> "Content":
        added = content_of(part)
        if any(link.part_key == added.key for link in self._links()):
            return self
        text = encode((self.key, added.part))
        return Content(key_of(text), text, added.part, added.key, self)

    def _links(self) -> Iterator["Content"]:
        link: Content | None = self
        while link:
            yield link
            link = link.base


def content_of(value: Write | Use) -> Content:
    value = _unnamed(value) if isinstance(value, Write) else value
    text = encode(value)
    key = key_of(text)
    return Content(key, text, value, key)


def _unnamed(write: Write) -> Write:
    """Tables that a job names anew on each run share one content. Readers put the name back."""
    name = write.target
    return replace(write, target=AssetName("")) if looks_generated(name.name) else write


def load_contents(stored: StateReader, keys: Collection[int], known: dict[int, Content]) -> None:
    """Adds the contents with these keys to `known`, and the chain of bases of each."""
    bases: dict[Content, int] = {}
    wanted = set(keys) - known.keys()
    while wanted:
        found, wanted = stored.texts(wanted), set()
        for key, text in found.items():
            value = decode(text)
            base, part = value if type(value) is tuple else (None, value)
            known[key] = Content(key, text, part, key if base is None else content_of(part).key)
            if base is not None:
                bases[known[key]] = base
                wanted.add(base)
        wanted -= known.keys()
    for content, base in bases.items():
        content.base = known.get(base)
        if content.base is None and isinstance(content.part, Write):
            # Retention or a person has removed the earlier part.
            content.part = replace(content.part, all_sources=False, all_columns=False)
