"""Questions about a system as a whole, which no ranked list of symbols answers."""

import re

ADVICE = "That is a broad question. `kg overview` has the services, modules and entry points on one screen."

_WHOLE = (
    r"(?:(?:(?:this|the|our|whole|entire|overall) )+(?:system|project|repo(?:sitory)?|code ?base|code|service"
    r"|app(?:lication)?|library|package|program|product|platform|workspace|thing)"
    r"|(?:all )?(?:this|it)(?: all)?|everything)"
)
_OUTLINE = (
    r"(?:(?:(?:a|an|the|overall|general|high.level|system|project|code) )*"
    r"(?:overview|architecture|structure|summary|tour|big picture|layout)"
    r"|(?:the )?(?:main|major|key|core) (?:components|parts|modules|services|pieces|entry ?points))"
)
_ASK = r"(?:what is|what's|what are|explain|describe|list|(?:give|show)(?: me)?)"
_BROAD = re.compile(
    rf"what(?: is|'s| does) {_WHOLE}(?: (?:do|for|about|made of))?"
    rf"|how (?:does|is) {_WHOLE} (?:work|fit together|structured|organi[sz]ed|laid out|put together)"
    rf"|(?:explain|describe|summari[sz]e|tell me about|walk me through|help me understand) {_WHOLE}"
    rf"|(?:{_ASK} )?{_OUTLINE}(?: (?:of|in) {_WHOLE})?"
    r"|where (?:do|should) i (?:start|begin)(?: reading)?"
)


def is_broad(question: str) -> bool:
    words = " ".join(question.lower().replace("\u2019", "'").strip("?.! \n").split())
    return bool(_BROAD.fullmatch(re.sub(r"^(?:please |can you |could you )+", "", words)))
