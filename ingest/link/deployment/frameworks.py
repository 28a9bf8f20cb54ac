"""Settings that a framework reads by itself, so that no line of the program shows who uses them."""

import re

from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import command_of, split_words
from ingest.link.deployment.model import Deployed

# Celery's, under their old and new names, and the argument of `Celery(...)`.
BROKER_SETTING = re.compile(r"(celery_?)?(broker(_(read_|write_)?url)?|result_backend)", re.IGNORECASE)
# Those of Django, Flask and their extensions.
STORE_SETTING = re.compile(
    r"DATABASES|CACHES|CHANNEL_LAYERS|RQ_QUEUES|Q_CLUSTER|HUEY|DRAMATIQ_BROKER|SQLALCHEMY_DATABASE_URI"
)
_EXCLUDE = re.compile(r"(?m)^\s*@(?:SpringBootApplication|EnableAutoConfiguration)\(([^()]*)")


def celery_command(deployed: Deployed) -> str:
    """`beat` or `flower`, which run no tasks. Empty for anything else, such as a worker."""
    words = [word.rpartition("/")[2] for one in deployed.sources for word in split_words(command_of(one))]
    commands = {"worker", "beat", "flower"}.intersection(words)
    return commands.pop() if "celery" in words and commands in ({"beat"}, {"flower"}) else ""


def keeps_schedule_in_database(deployed: Deployed, code: Code) -> bool:
    command = [word for source in deployed.sources for word in command_of(source)]
    files = (code.tree.text(file) for file in deployed.files if file.endswith(".py"))
    return "django" in command or any("DatabaseScheduler" in text for text in (*command, *files))


def exclusions_in(deployed: Deployed, code: Code) -> set[str]:
    """The auto-configurations that its main class turns off."""
    mains = (file for file in deployed.files if file.endswith((".java", ".kt")) and code.is_program(file))
    listed = (names for file in mains for names in _EXCLUDE.findall(code.tree.text(file)))
    return set(re.findall(r"\w+AutoConfiguration", " ".join(listed)))
