"""Records stock Puppet's answer to each case whose name matches, as `make record` does. Run it as root on Debian 12."""

import argparse
import os
import re
import sys

from conformance.apply import runner as apply
from conformance.cases import read_cases
from conformance.language import runner as language
from conformance.query import runner as query
from conformance.tools import ISOLATED, is_isolated

SUITES = {"language": language, "query": query, "apply": apply}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", metavar="SUITE/TOPIC/NAME", help="TOPIC/NAME is a regular expression for its start.")
    suite_name, _, pattern = parser.parse_args().case.partition("/")
    if suite_name not in SUITES or not pattern:
        parser.error(f"name a case as SUITE/TOPIC/NAME, where SUITE is one of {', '.join(SUITES)}")
    suite = SUITES[suite_name]
    cases = [case for case in read_cases(suite.CASES) if re.match(pattern, case.id)]
    if not cases:
        parser.error(f"no case in {suite.CASES} matches {pattern}")
    if suite is query and not is_isolated():
        os.execv(ISOLATED, [str(ISOLATED), *sys.orig_argv])
    suite.record(cases)
    for case in cases:
        print(f"Recorded {suite_name}/{case.id}")


if __name__ == "__main__":
    main()
