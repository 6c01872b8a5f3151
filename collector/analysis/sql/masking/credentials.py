"""Recognises credentials, in SQL and in free text."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from collector.analysis.sql.lexer import Kind, Token, tokens
from collector.analysis.sql.masking.doubt import sure_tokens
from collector.model.urls import without_login

_SECRET_WORD = (
    r"passw(?:or)?d|passphrase|pwd|secret|token|credential|authorization|bearer|signature"
    r"|(?:api|access|account|private|master|encryption|kms|aws|sas|shared|auth|license)[-_. ]?key"
    r"|connection[-_. ]?string|jaas|(?<![a-z])(?:sas|sig|pass|pw|auth)(?![a-z])"
)
SECRET_KEY = re.compile(_SECRET_WORD, re.IGNORECASE)
_KNOWN_FORMS = (
    r"-----BEGIN [A-Z ]{0,30}KEY-----.*|\b(?:AKIA|ASIA)[0-9A-Z]{16}|\bAIza[\w-]{30,}+"
    r"|\beyJ[\w-]{8,}+[\w.-]*+|\bdapi[0-9a-f]{32}|\bgh[pousr]_\w{30,}+|\bgithub_pat_\w++"
    r"|\bxox[a-z]-[\w-]{10,}+|\bya29\.[\w.-]++|\b[sr]k[-_](?:live|test|proj)[\w-]++"
    r"|(?i:\bbearer )[\w.~+/=-]{16,}+|hooks\.slack\.com/\S++"
)
_KEY_AND_SIGN = rf"""(?i:(?:{_SECRET_WORD})[\w.-]{{0,80}}+[\\"'` ]{{0,8}}+(?:=>|:=|[=:]))"""
_KEY_AND_QUOTE = rf"""(?i:(?:{_SECRET_WORD})\w{{0,40}}+|identified by)[ (]{{1,8}}+(?=\\?["'])"""
_HOLDS_SECRET = re.compile(f"{_KEY_AND_SIGN}|{_KEY_AND_QUOTE}|{_KNOWN_FORMS}", re.DOTALL)
_SECRET_IN_TEXT = re.compile(
    rf"""({_KEY_AND_SIGN}\s*+|{_KEY_AND_QUOTE})"""
    r"""(?:\([^)]*+\)?|\\?'[^']*+'?|\\?"[^"]*+"?|(?:(?i:bearer|basic) )?\S++)"""
    f"|{_KNOWN_FORMS}",
    re.DOTALL,
)
# Logins outside a URL: Oracle's user/password@host, and user:password@host/db or @tcp(host).
_BARE_LOGIN = re.compile(
    r"""(?<![\w/:.@$-])[\w.$-]{1,80}+(?:/(?:"[^"]{1,256}+"|[^\s/@'"]{1,256}+)@"""
    r"""|:[^\s/@'"]{1,256}+@(?=[\w.-]*+[:/(]))"""
)
_QUERY = re.compile(r"""\?[\w.%-]{1,80}+=[^\s'"`]*+""")
_SECRET_IN_PATH = re.compile(rf"({_KEY_AND_SIGN})((?:[^/]|/(?![\w-]++=|\Z))*)", re.DOTALL)
# In a schema, token: string is a field.
_FIELD = re.compile(r"\b\w++\s*+:\s*+(?:string|int|bigint|struct|array|map|boolean)\b", re.I)
_SECRET_GROUPS = frozenset({"CREDENTIALS", "CREDENTIAL", "ENCRYPTION"})
_CIPHERS = re.compile(r"(?:EN|DE)CRYPT|^KEYSET|^ADD_KEY|^HMAC")
_HAVE_LOGINS = frozenset({"USER", "ACCOUNT", "SECRET", "INTEGRATION", "CONNECTION", "STAGE"})
_MODIFIERS = frozenset(
    {"OR", "REPLACE", "ALTER", "TEMP", "TEMPORARY", "MANAGED", "ORGANIZATION", "API", "SECURITY"}
    | {"STORAGE", "NOTIFICATION", "CATALOG"}
)
_LINKS = frozenset(
    {"=", "=>", ":=", ":", "||", "(", ")", "!=", "<", ">", "IN", "LIKE", "DEFAULT", "BY", "TO"}
    | {"STRING", "VARCHAR", "TEXT", "BYTES", "CONCAT"}
)
_MAX_KEY = 200


def with_bare_urls(text: str) -> str:
    """The text with each URL's login and query string taken out."""
    text = without_login(text)
    return _QUERY.sub("", text) if "/" in text else text


def _without_logins(text: str) -> str:
    text = with_bare_urls(text)
    return _BARE_LOGIN.sub("@", text) if "@" in text else text


def holds_secret(text: str) -> bool:
    return _HOLDS_SECRET.search(text) is not None


def storable_name(name: str) -> str:
    """The name or path, with a hash in place of anything that may be a credential."""
    clean = with_bare_urls(name)
    if not holds_secret(_FIELD.sub("", clean)):
        return clean
    if "/" in clean:
        clean = _SECRET_IN_PATH.sub(lambda found: found[1] + _digest(found[2]), clean)
        if not holds_secret(_SECRET_IN_PATH.sub("", clean)):
            return clean
    return _digest(clean)


def _digest(text: str) -> str:
    return "hidden_" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def scrubbed(text: str) -> str:
    """Free text with whatever looks like a credential replaced."""
    return _SECRET_IN_TEXT.sub(lambda found: (found[1] or "") + "?", _without_logins(text))


def bare_secrets(code: Sequence[Token], *, every_setting: bool = False) -> Iterator[range]:
    """Credentials written without quotes, or in a name's quotes. `code` holds no comments.

    Only where no query can stand: in `a.token = b.token`, the right side is a column.
    With `every_setting`, also the value of any `SET a.b = value`.
    """
    keys = [*(token.key for token in code), ";", ";", ";"]
    is_setting = has_login = in_group = secret_key = False
    index = 0
    while index < len(code):
        key, token = keys[index], code[index]
        index += 1
        if key in (";", "SELECT"):
            is_setting = has_login = in_group = secret_key = False
        elif key == "SET" and keys[index - 2] == ";":
            is_setting = keys[index + 1] in (".", "-") or keys[index] == ""
        elif key in ("CREATE", "ALTER"):
            kind = next((k for k in keys[index : index + 5] if k not in _MODIFIERS), "")
            has_login = kind in _HAVE_LOGINS
        elif key in _SECRET_GROUPS and keys[index + (keys[index] == "=")] == "(":
            in_group = True
        elif key == "=":
            if (is_setting and every_setting) or (
                secret_key and (is_setting or has_login or in_group)
            ):
                start, index = index, _value_end(code, index, to_end=is_setting)
                if start < index:
                    yield range(start, index)
            is_setting = secret_key = False
        elif key == ")":
            in_group = False
        elif token.kind in (Kind.WORD, Kind.QUOTED) and (is_setting or has_login or in_group):
            follows = secret_key and keys[index - 2] in (".", "-")
            secret_key = follows or _is_secret_name(code, index - 1)


def _is_secret_name(code: Sequence[Token], index: int) -> bool:
    is_dotted = index > 1 and code[index - 1].key == "." and code[index].key == "KEY"
    name = f"{code[index - 2].text}.key" if is_dotted else code[index].text
    return SECRET_KEY.search(name) is not None


def _value_end(code: Sequence[Token], start: int, *, to_end: bool) -> int:
    if start == len(code) or code[start].kind is Kind.STRING or code[start].key == "(":
        return start
    stop = start
    while stop < len(code) and code[stop].key != ";":
        apart = stop > start and code[stop].start > code[stop - 1].end
        if not to_end and (apart or code[stop].key in (")", "=")):
            break
        stop += 1
    return stop


def _secret_literals(code: Sequence[Token]) -> Iterator[int]:
    armed = in_statement = secret_rows = False
    depth, secret_depth = 0, None
    for index, token in enumerate(code):
        if token.kind in (Kind.STRING, Kind.NUMBER):
            after = [following.key or following.text for following in code[index + 1 : index + 3]]
            aliased = after[:1] == ["AS"] and SECRET_KEY.search(after[-1])
            if armed or aliased or secret_rows or secret_depth is not None:
                yield index
            is_key = len(token.text) < _MAX_KEY and SECRET_KEY.search(token.text) is not None
            armed = (armed and after[:1] == ["||"]) or is_key
        elif token.key == ";":
            armed = in_statement = secret_rows = False
            depth, secret_depth = 0, None
        elif token.key == "(":
            depth += 1
            opener = code[index - 2 if index > 1 and code[index - 1].key == "=" else index - 1].key
            if secret_depth is None and (opener in _SECRET_GROUPS or _CIPHERS.search(opener)):
                secret_depth = depth
        elif token.key == ")":
            secret_depth = None if secret_depth == depth else secret_depth
            depth -= 1
        elif token.key == "VALUES":
            secret_rows = in_statement
        elif token.key == ",":
            armed = armed and code[index - 1].kind is Kind.STRING
        elif token.key == "IDENTIFIED" or _is_secret_name(code, index):
            armed = in_statement = True
        elif token.key not in _LINKS:
            armed = armed and (token.key == "." or code[index - 1].key == ".")


def without_credentials(text: str, dialect: str) -> str:
    """The SQL with its literals and comments, except those that may hold a credential."""
    code: list[Token] = []
    edits: dict[int, tuple[int, str]] = {}
    # Where quotes are in doubt, a credential may look like code.
    has_secret = "@" in text or SECRET_KEY.search(text) or holds_secret(text)
    for token in (sure_tokens if has_secret else tokens)(text, dialect):
        if token.kind is Kind.COMMENT:
            if SECRET_KEY.search(token.text) or scrubbed(token.text) != token.text:
                edits[token.start] = token.end, " "
            continue
        code.append(token)
        if token.kind in (Kind.WORD, Kind.NUMBER) or len(token.text) == 1:
            continue
        clean = _without_logins(token.text)
        if token.kind is Kind.UNFINISHED:
            edits[token.start] = token.end, "?"
        elif holds_secret(clean):
            edits[token.start] = token.end, "'?'"
        elif clean != token.text:
            edits[token.start] = token.end, clean
    for index in _secret_literals(code):
        edits[code[index].start] = code[index].end, "'?'"
    for span in bare_secrets(code):
        edits[code[span.start].start] = code[span[-1]].end, "'?'"
    return edited(text, edits)


def edited(text: str, edits: dict[int, tuple[int, str]]) -> str:
    """Applies {start: (end, new text)}. Of two replacements that overlap, the first wins."""
    parts: list[str] = []
    done = 0
    for start, (end, new) in sorted(edits.items()):
        if start >= done:
            parts += text[done:start], new
            done = end
    return "".join(parts) + text[done:]
