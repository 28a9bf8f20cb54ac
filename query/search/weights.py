"""The signals of a score, in the order in which they are added, and the most that each gives or takes."""

WEIGHTS = {
    "keywords": 1.25,
    "file keywords": 0.5,
    "phrases": 0.4,
    "vector": 0.7,
    "exact name": 5.0,
    "named symbol": 0.3,
    "named file": 0.5,
    "file name": 0.15,
    "name words": 0.25,
    "role": 1.25,
    "size": 0.12,  # For each factor of e.
    "callers": 0.5,  # The share of the way up to its callers' score.
    "module": 0.3,
    "imports": 0.1,
    "co-change": 0.1,
    "near": 1.0,
    "second pass": 0.16,  # For each standard deviation.
}

# The signals that `kg eval` switches on together.
STAGES = {
    "keywords": ("keywords",),
    "file keywords": ("file keywords",),
    "phrases": ("phrases",),
    "vectors": ("vector",),
    "names": ("exact name", "named symbol", "named file", "file name", "name words"),
    "role and size": ("role", "size"),
    "calls": ("callers",),
    "modules": ("module", "imports", "co-change"),
    "second pass": ("second pass",),
}
