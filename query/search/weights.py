"""The signals of a score, in the order in which they are added, and the most that each gives or takes.

`python -m benchmarks.search development --fit` chooses all but those in `RULES`.
"""

import math

WEIGHTS = {
    "keywords": 0.3,
    "file keywords": 0.19,
    "phrases": 0.35,
    "vector": 0.42,
    "related words": 0.68,
    "words in name": 0.55,
    "name words": 0.33,
    "exact name": 5.0,
    "named symbol": 1.0,
    "named file": 0.3,
    "role": 1.25,
    "copy": 0.79,
    "size": 0.42,  # For each factor of e.
    "callers": 0.5,  # The share of the way up to its callers' score.
    "near": 1.0,
    "second pass": 0.25,  # For each standard deviation.
}

# These keep a promise of the manual, whatever the questions of a benchmark would make of them.
RULES = ("exact name", "named file", "role", "callers", "near")

# In a long report, what reads all of it counts for more. What reads a few of its words, or none, counts less.
_IN_A_REPORT = {
    **dict.fromkeys(("keywords", "file keywords", "phrases", "vector", "named file"), 2),
    **dict.fromkeys(
        ("related words", "words in name", "name words", "named symbol", "size", "second pass"), 0.25
    ),
}
_SHORT, _LONG = 8, 48  # Distinct words.

# The signals that `kg eval` switches on together.
STAGES = {
    "keywords": ("keywords",),
    "file keywords": ("file keywords",),
    "phrases": ("phrases",),
    "vectors": ("vector",),
    "related words": ("related words", "words in name", "name words"),
    "names": ("exact name", "named symbol", "named file"),
    "role and size": ("role", "copy", "size"),
    "calls": ("callers",),
    "second pass": ("second pass",),
}


def weights_for(word_count: int) -> dict[str, float]:
    length = min(math.log(max(word_count / _SHORT, 1), _LONG / _SHORT), 1)
    return {name: weight * (1 + (_IN_A_REPORT.get(name, 1) - 1) * length) for name, weight in WEIGHTS.items()}
