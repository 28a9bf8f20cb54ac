"""The words of code and of questions: `parseHTTPHeaders` holds `parse`, `http` and `headers`."""

import re
from functools import lru_cache
from typing import NamedTuple

import Stemmer

_TOKEN = re.compile(r"\w+")
# Blanking what is in no token, and splitting there, takes a fifth of the pattern's time.
_ASCII_TOKENS = bytes(byte if _TOKEN.match(chr(byte)) else ord(" ") for byte in range(256))
# An ideograph is a word by itself, since such scripts leave no space between words.
_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"
_PART = re.compile(rf"[{_IDEOGRAPH}]|[A-Z]{{2,}}s?(?![a-z])|[A-Z]?[^\W\dA-Z_{_IDEOGRAPH}]+|[A-Z]")
_LONGEST_WORD = 30
_LONGEST_IDENTIFIER = 80
_STOP_LIST = """
    a an and are as at be been but by can did do does for from had has have he her his how if in into is it
    its me my of on or our she so than that the their them then there these they this those to us was we
    were what when where which while who whom why will with would you your
    const def elif else false func let nil none null return self true var void
"""
_STOP_WORDS = frozenset(_STOP_LIST.split())
_STEMMER = Stemmer.Stemmer("english", 0)


class Analysis(NamedTuple):
    """Both are lower-case and separated by spaces, and hold only letters and digits."""

    words: str  # As written, for vectors.
    terms: str  # Stems and whole identifiers, for keywords.


def analyse(text: str) -> Analysis:
    tokens = (
        text.encode().translate(_ASCII_TOKENS).decode().split() if text.isascii() else _TOKEN.findall(text)
    )
    if not tokens:
        return Analysis("", "")
    words, terms = zip(*map(_analyse_token, tokens), strict=True)
    return Analysis(" ".join(filter(None, words)), " ".join(filter(None, terms)))


def stem(word: str) -> str:
    return str(_STEMMER.stemWord(word))


def spaced(text: str) -> str:
    """Text as a model of prose reads it best: `src/cart.py add_item` becomes `src cart py add item`."""
    return " ".join(_PART.findall(text)).lower()


@lru_cache(maxsize=200_000)
def _analyse_token(token: str) -> tuple[str, str]:
    if len(token) > _LONGEST_IDENTIFIER and token.isascii():
        return "", ""
    parts = [part.lower() for part in _PART.findall(token)]
    words = [part for part in parts if _is_word(part)]
    terms = [stem(word) for word in words]
    whole = token.replace("_", "").lower()
    if parts != [whole] and 2 < len(whole) <= _LONGEST_IDENTIFIER:
        terms.append(whole)
    return " ".join(words), " ".join(terms)


def _is_word(part: str) -> bool:
    return part not in _STOP_WORDS and len(part) <= _LONGEST_WORD and (len(part) > 1 or not part.isascii())
