"""What every format of ownership is reduced to."""

import msgspec

from graph_model.place import Place


class Claim(msgspec.Struct, frozen=True):
    """One line says that a team or a person looks after something."""

    team: str
    place: Place
    via: str  # "CODEOWNERS" or "Backstage".
    section: str = ""  # In GitLab's CODEOWNERS.
    is_optional: bool = False  # That section needs no approval.
