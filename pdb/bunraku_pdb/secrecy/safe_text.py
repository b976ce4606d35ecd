"""The words of agents that are known to have no secret in them. A message that may have one keeps only these."""

import errno
import os
import re

HIDDEN = "[redacted]"

_REFERENCE = r"[A-Z][\w:]*\[.*\]"
# Whole messages about a resource. A reference in one is to another resource, and gets its stand-in.
_OF_RESOURCE = re.compile(
    "|".join(
        (
            r"(created|removed|executed successfully)( \(corrective\))?",
            r"(Would have t|T)riggered '\w+' from \d+ events?",
            rf"Skipping because of failed dependencies(: {_REFERENCE})?",
            r"Skipping because provider prefetch failed",
            rf"(Class d|D)ependency {_REFERENCE} has failures: (true|false)",
            rf"(Uns|S)cheduling (refresh of|all events on) {_REFERENCE}",
            r"Starting to evaluate the resource( \(\d+ of \d+\))?",
            r"Evaluated in [\d.]+ seconds",
            r"Provider \w+ is not functional on this host",
        )
    ),
    re.DOTALL,
)
# How the lines begin that are about the run. Most come before the agent has a catalog.
_OF_RUN = (
    *("Using environment '", "Local environment: '", "Environment '", "The server chose environment '"),
    *("Retrieving plugin", "Retrieving locales", "Loading facts", "Synced ", "Uploading facts for "),
    *("The facts ", "The fact ", "The external facts", "Ruby facts are left out", "The current "),
    *("Requesting catalog from ", "Catalog compiled by ", "Caching catalog for ", "Unable to fetch my node definition"),
    *("Could not retrieve catalog", "Could not retrieve the catalog from ", "Could not retrieve local facts"),
    *("Using cached catalog ", "Using the cached catalog ", "Not using cache", "Not using catalog because "),
    *("The server could not classify ", "The server wants this catalog tried", "Nothing is applied, because "),
    *("Applying configuration version '", "Applied catalog in ", "Creating state file ", "The run was cut short by "),
    *("Could not find a suitable provider for ", "This run is partial: ", "Nothing is pruned, because "),
    *("Renewed the certificate", "Downloaded the certificate of ", "Trusting the CA '"),
)
# Lines of the run that name the resources which they are about.
_ABOUT_RESOURCES = re.compile(
    r"(Failed to apply catalog: (Parameter \w+ failed on |Validation of )?|Orphan: )[A-Z][\w:]*\["
    r"|(Failed to apply catalog: )?Found \d+ dependency cycle"
)
_PHRASES = (
    *("Could not evaluate", "Failed to call refresh", "Failed to apply catalog", "Could not prefetch"),
    *("Failed to generate additional resources", "Could not retrieve information", "Could not retrieve file metadata"),
    *("Could not find command", "Could not find a command", "Could not find user", "Could not find group"),
    *(
        "Could not start",
        "Could not stop",
        "Could not restart",
        "Could not set",
        "Could not create",
        "Could not update",
    ),
    *("Command exceeded timeout", "is not executable", "is not qualified and no path was specified", "does not exist"),
    *("Execution of", "Validation of", "Invalid value", "Working directory", "command not found", "Could not resolve"),
    *("One or more resource dependency cycles detected in graph", "Some pre-run checks failed"),
    *("Cannot alias", "already declared", "Invalid relationship", "Could not find dependency"),
    *("Orphan", "has left the catalog", "--prune would remove it", "Filebucketed", "Computing checksum on file"),
    *("[diff redacted]", "[output redacted]", "[command redacted]", "Sensitive [value redacted]"),
    *sorted({os.strerror(code) for code in errno.errorcode}, key=len, reverse=True),
)
_REASON = re.compile(
    "|".join(
        (
            r"(?:returned|was ended by signal) \d{1,3} instead of one of \[\d{1,3}(?:, ?\d{1,3})*\]",
            r"(?<=' )returned \d{1,3}\b",
            r"Parameter [a-z_]{1,40} failed",
            r"\(file: /[\w./-]{1,300}\.pp, line: \d{1,7}(?:, column: \d{1,5})?\)",
            r"Could not prefetch \w{1,60} provider '\w{1,60}'",
            r"Unknown function '[a-z][\w:]{0,100}'",
            *map(re.escape, _PHRASES),
        )
    )
)
_JOINTS = ("", " ", ": ")
# A reason stands near an end of its message, and a command's output can be very long.
_SEARCHED_AT_EACH_END = 1000


def is_routine_for_resource(message: str) -> bool:
    return bool(_OF_RESOURCE.fullmatch(message))


def is_routine_for_run(message: str) -> bool:
    # A catalog that cannot be parsed is quoted.
    return message.startswith(_OF_RUN) and "Could not intern" not in message


def names_its_resources(message: str) -> bool:
    return bool(_ABOUT_RESOURCES.match(message))


def reasons_in(message: str) -> str:
    """The known phrases, with `[redacted]` for each stretch between them."""
    if len(message) > 2 * _SEARCHED_AT_EACH_END:
        message = f"{message[:_SEARCHED_AT_EACH_END]}...{message[-_SEARCHED_AT_EACH_END:]}"
    parts, done = [], 0
    for found in _REASON.finditer(message):
        parts += [_gap(message[done : found.start()]), found[0]]
        done = found.end()
    return "".join([*parts, _gap(message[done:])]).strip()


def _gap(text: str) -> str:
    if text in _JOINTS:
        return text
    return f"{':' if text.startswith(': ') else ''} {HIDDEN}{':' if text.endswith(': ') else ''} "
