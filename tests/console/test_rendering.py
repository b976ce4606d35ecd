"""The parts of the console that need no server."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bunraku_server.console.chart import chart_of
from bunraku_server.console.links import url
from bunraku_server.console.spreadsheets import csv_reply
from bunraku_server.console.wording import visible
from bunraku_server.fleet.health.activity import Period


def cells(*values, delimiter=","):
    text = csv_reply("x", [values]).body.decode()
    return [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) for cell in row]


@given(st.lists(st.text('=+-@ \t\r\n;,"a'), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_separates_them(values, delimiter):
    for cell in cells("name", *values, delimiter=delimiter):
        assert not cell.lstrip().startswith(tuple("=+-@")), cell


def test_plain_cells_stay_as_they_are():
    plain = ["web-1.example.com", "-5", "1.5", "a=b", "x;y", 'say "hi"', "a\nb", "☃"]
    assert cells(*plain, None, "-2+3") == [*plain, "", "'-2+3"]


def test_control_characters_are_spelled_out():
    assert visible("a\u202eb\r\n\tc\x1b") == "a\\u202eb\n\tc\\x1b"


def test_a_step_of_a_url_stays_one_step():
    assert url("/facts", "a/b?c#d", q="x&y", none=None, many=[1, 2]) == "/facts/a%2Fb%3Fc%23d?q=x%26y&many=1&many=2"


@pytest.mark.parametrize(("unchanged", "ceiling"), [(0, 2), (9, 10), (19_999, 20_000), (20_000, 40_000)])
def test_one_failure_shows_in_the_chart_among_any_number_of_runs(unchanged, ceiling):
    chart = chart_of([Period(0, 1, {"failed": 0, "unchanged": 0}), Period(1, 2, {"failed": 1, "unchanged": unchanged})])
    assert (chart.ceiling, chart.bars[0].slices) == (ceiling, [])
    failed, top = chart.bars[1].slices[0], chart.bars[1].slices[-1]
    assert failed.height > 2 and failed.top + failed.height == 100
    assert top.top == pytest.approx(100 - 100 * (1 + unchanged) / ceiling)
