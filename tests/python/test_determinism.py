"""The same Python and facts give the same catalog, and a verb that is not called does not pass unseen."""

import pytest

LETTERS = "abcdefghijklmnop"


@pytest.mark.parametrize(
    "expression",
    [
        "set(letters)",
        "frozenset(letters)",
        "{*letters}",
        "{letter for letter in letters}",
        "{" + ", ".join(map(repr, reversed(LETTERS))) + "}",
        "set(letters[:5]) | set(letters[5:])",
        "set.union(*map(set, letters)).copy()",
        "dict.fromkeys(letters + 'z').keys() - {'z'}",
        "dict.fromkeys(letters).keys() & letters",
        "[key for key, _ in dict.fromkeys(letters).items() ^ {}.items()]",
        "[each.pop() for each in [set(letters)] for _ in letters]",
        "filter(str.isalpha, str(set(letters)))",
    ],
)
def test_a_set_has_one_order(site, expression):
    site.python(f"letters = '{LETTERS[::-1]}'\nstate('n').notify.declared(message=''.join({expression}))")
    assert site.declared()["Notify[n]"]["message"] == LETTERS


def test_sets_are_still_sets(site):
    code = """
        import copy, string
        mixed = {None, 2, 'a', (1, 'b'), 1.5}
        def count(items: set[str] | None) -> int: return len(items)
        facts_of_sets = [isinstance(string.Template('$a').get_identifiers(), set), isinstance(mixed, set)]
        facts_of_sets += [copy.deepcopy(mixed) == mixed, {frozenset('ab'): 1}[frozenset('ba')], count(mixed), 5 - 2]
        state('n').notify.declared(message=[*facts_of_sets, repr(mixed)])
    """
    shown = "{1.5, 2, None, 'a', (1, 'b')}"
    assert site.python(code).declared()["Notify[n]"]["message"] == [False, True, True, 1, 5, 3, shown]


@pytest.mark.parametrize(
    ("code", "is_warned"),
    [
        ("packages = [state('x').pkg.removed]\nassert packages", True),
        ("def remove(name): return state(name).sshkey.absent\nremove('x')", True),
        ("state('x').pkg.installed()\nlater = [state('x').pkg.require]", True),
        ("pkg = state('x').pkg\n{True: pkg.installed, False: pkg.removed}[True]()", False),
        ("verb = state('x').pkg.removed\nverb()", False),
    ],
)
def test_a_verb_that_is_never_called_is_warned_of(site, code, is_warned):
    warnings = [entry.message for entry in site.python(code).compile().logs if entry.level == "warning"]
    assert ["is never called" in each for each in warnings] == [True] * is_warned
