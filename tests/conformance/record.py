"""Records stock Puppet's answer to a case, then runs the case against bunraku. Run it as root on Debian 12."""

import argparse
import fnmatch
import os
import subprocess
import sys

from conformance.apply import runner as apply
from conformance.cases import read_cases
from conformance.language import runner as language
from conformance.query import runner as query
from conformance.tools import CONFORMANCE, ISOLATED, is_isolated, isolating

SUITES = {"language": language, "query": query, "apply": apply}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", metavar="SUITE/TOPIC/NAME", help="NAME may be a glob.")
    suite_name, _, pattern = parser.parse_args().case.partition("/")
    if suite_name not in SUITES or not pattern:
        parser.error(f"name a case as SUITE/TOPIC/NAME, where SUITE is one of {', '.join(SUITES)}")
    suite = SUITES[suite_name]
    cases = [case for case in read_cases(suite.CASES) if fnmatch.fnmatchcase(case.id, pattern)]
    if not cases:
        parser.error(f"no case in {suite.CASES} matches {pattern}")
    if suite is query and not is_isolated():
        os.execv(ISOLATED, [str(ISOLATED), *sys.orig_argv])
    suite.record(cases)
    for case in cases:
        print(f"Recorded {suite_name}/{case.id}", flush=True)
    (tests,) = (CONFORMANCE / suite_name).glob("test_*.py")
    database = "sqlite-" if suite is query else ""
    chosen = [f"{tests}::test_case[{database}{case.id}]" for case in cases]
    host = [] if suite is apply else isolating()  # An apply case makes its own.
    sys.exit(subprocess.call([*host, sys.executable, "-m", "pytest", "-q", "-m", "slow or not slow", *chosen]))


if __name__ == "__main__":
    main()
