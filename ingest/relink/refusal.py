class WiderEffectError(Exception):
    """An edit may change what is true of other files. The message says how."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise WiderEffectError(otherwise)
