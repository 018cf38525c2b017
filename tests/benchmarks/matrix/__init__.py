"""Every command, interface, kind, format and option of a question, beside its baseline."""

from matrix.inputs import FORMATS, KINDS, WORKLOADS
from matrix.logs import LOGS
from matrix.questions import QUESTIONS
from matrix.uses import CACHE, COMMANDS, OUTPUTS

GROUPS = {
    "workloads": WORKLOADS,
    "kinds": KINDS,
    "formats": FORMATS,
    "logs": LOGS,
    "questions": QUESTIONS,
    "commands": COMMANDS,
    "outputs": OUTPUTS,
    "cache": CACHE,
}
