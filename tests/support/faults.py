"""For tests of what bunraku does wrong today."""

import pytest


def known_fault(reason: str) -> pytest.MarkDecorator:
    """The test must fail, and by an assertion. Once the fault is mended, the mark has to go."""
    return pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError)


def given(condition: object, what: object) -> None:
    """Checks a test's setup. Unlike an assertion, its failure is never taken for the known fault."""
    if not condition:
        pytest.fail(f"the test did not reach its question: {what}")
