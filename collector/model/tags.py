"""How tags are spelt, and which tags a word means."""

from collector.model.keys import storable

LONGEST_TAG = 500
# The code of the notice by which a feed says that it could not read all tags.
TAGS_NOT_READ = "tags_not_read"
_YES, _NO = ("", "true", "yes"), ("false", "no", "none")


def tag_text(name: str, value: str | None = None) -> str | None:
    """`key` or `key=value`, in lower case. PII=true gives `pii`, and PII=false gives no tag."""
    whole = f"{name}={value}" if value else name
    key, _, said = (" ".join(part.split()) for part in storable(whole).casefold().partition("="))
    if not key or said in _NO:
        return None
    return (key if said in _YES else f"{key}={said}")[:LONGEST_TAG]


def means(asked: str, tag: str) -> bool:
    """A word means a key or a value: `pii` means `pii`, `pii=email` and `sensitivity=pii`."""
    return asked == tag or asked in tag.split("=", 1)
