"""Markdown for GitHub in which a stranger's text can mention no one, and link or run nothing.

Every function here also clips its text.
"""

import re
from collections.abc import Iterable

from passblame.render.phrases import phrases, unpunctuated

SENTENCE_BYTES = 500
BLOCK_BYTES = 3_000

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN_WORD = re.compile(r"[(\"']?(?:[^\W_]|(?<=\w)[-'](?=\w)|(?<=\d)[.,^](?=\d))+[)\"',.;:?]*")
# Words that GitHub links although they hold no special character.
_REFERENCE = re.compile(r"gh-\d|www|\b(?=\d*[a-f])[0-9a-f]{7,40}\b", re.IGNORECASE)


def prose(text: str, limit: int = SENTENCE_BYTES) -> str:
    """One line of Markdown in which whatever GitHub could act on is set as code."""
    words = phrases(_clip(" ".join(_clean(text).split()), limit))
    is_code = [not _is_plain(word) for word in words]
    runs: list[list[str]] = []
    for at, word in enumerate(words):
        if at and is_code[at - 1] and is_code[at] and not _parts(words[at - 1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
    return " ".join(run[0] if _is_plain(run[0]) else _as_code(" ".join(run)) for run in runs)


def _parts(before: str, after: str) -> bool:
    """Whether the sentence's own punctuation stands between two pieces of code."""
    return before != ":" and (before.endswith(tuple(",.;:")) or after.startswith("("))


def _as_code(words: str) -> str:
    before, body, after = unpunctuated(words)
    return before + code(body.replace("`", "")) + after


def code(text: str) -> str:
    """An inline code span. Mentions, references and HTML are inert there."""
    line = _clip(" ".join(_clean(text).replace("`", "'").split()), SENTENCE_BYTES)
    return f"`{line}`" if line else ""


def fenced(text: str, language: str = "text", limit: int = BLOCK_BYTES) -> str:
    """A code block that nothing in `text` can close."""
    # GitHub's parser counts at most 255 backticks of a fence, so a longer one is no protection.
    body = re.sub(r"`{17,}", "`" * 16, _clip(_clean(text).strip("\n"), limit))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def _clean(text: str) -> str:
    text = _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    # Not even inside code may a search find the bot's marker, or a line that commands the bot.
    return re.sub(r"(?<![\w.])/(?=passblame)", "/\u200b", text.replace("<!--", "<!\u200b--"))


def _clip(text: str, limit: int) -> str:
    data = text.encode()
    return text if len(data) <= limit else data[:limit].decode(errors="ignore") + "…"


def _is_plain(word: str) -> bool:
    return word in {"=", "/", "+", "*", "…"} or bool(
        _PLAIN_WORD.fullmatch(word) and not _REFERENCE.search(word)
    )


def folded(title: str, parts: Iterable[str]) -> str:
    """A closed section under a title of our own, or nothing when it would be empty."""
    body = "\n\n".join(part for part in parts if part)
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if body else ""
