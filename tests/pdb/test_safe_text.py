"""What is left of an agent's message that may hold a secret."""

import pytest

from bunraku_pdb.secrecy.safe_text import reasons_in


@pytest.mark.parametrize(
    ("message", "left"),
    [
        (
            'Failed to apply catalog: Cannot alias File[two] to ["/hunter2"] at (file: /code/site.pp, line: 2)',
            "Failed to apply catalog: Cannot alias [redacted] (file: /code/site.pp, line: 2)",
        ),
        ("Failed to apply catalog: Unknown function 'm::f'", "Failed to apply catalog: Unknown function 'm::f'"),
        (
            "Could not prefetch package provider 'apt': hunter2 was refused",
            "Could not prefetch package provider 'apt': [redacted]",
        ),
    ],
)
def test_names_in_the_code_and_their_places_stay(message, left):
    assert reasons_in(message) == left
