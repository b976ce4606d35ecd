import json
import random
import subprocess

import pytest

from bunraku_catalog.globs import name_matches

RUBY = """
    names, patterns = JSON.parse($stdin.read)
    puts JSON.generate([0, File::FNM_DOTMATCH].map { |f| patterns.map { |p| names.select { File.fnmatch(p, _1, f) } } })
"""


@pytest.mark.needs("ruby")
def test_names_match_as_they_do_in_ruby():
    chance = random.Random(0)
    parts = [*"ac.**?[]^!-\\", "[a-c]", "[^a]", "[!.]", "[c-a]", "[\\]]"]
    patterns = ["".join(chance.choices(parts, k=chance.randint(1, 5))) for _ in range(3000)]
    names = [*"abc[]^!-\\*\n", "ab", "ac", "ca", "a.c", ".a", "..c", "aca", "a]", "a\\"]
    answer = subprocess.check_output(["ruby", "-rjson", "-e", RUBY], input=json.dumps([names, patterns]), text=True)
    for dots, matched in zip((False, True), json.loads(answer), strict=True):
        ours = {pattern: [name for name in names if name_matches(name, pattern, dots)] for pattern in patterns}
        assert ours == dict(zip(patterns, matched, strict=True))
