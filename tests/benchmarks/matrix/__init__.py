"""Every command, interface, kind, format and option of a question, beside its baseline."""

from matrix.inputs import CONTENT, FORMATS, KINDS, WORKLOADS
from matrix.logs import LOGS
from matrix.looks import LOOKS, MEMORY
from matrix.lookups import LOOKUPS
from matrix.questions import QUESTIONS
from matrix.strategies import STRATEGIES
from matrix.uses import CACHE, COMMANDS, OUTPUTS

GROUPS = {
    "workloads": WORKLOADS,
    "content": CONTENT,
    "kinds": KINDS,
    "formats": FORMATS,
    "logs": LOGS,
    "questions": QUESTIONS,
    "lookups": LOOKUPS,
    "look": LOOKS,
    "memory": MEMORY,
    "commands": COMMANDS,
    "strategies": STRATEGIES,
    "outputs": OUTPUTS,
    "cache": CACHE,
}
