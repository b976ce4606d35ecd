"""What JSON will cost in memory once it is parsed and checked, estimated before that is spent."""

from bunraku_pdb.jsontext import Marks, all_marks, marks_outside_strings
from bunraku_server.errors import TooLarge

# The bytes that an object takes: as a dictionary, and as an event or a log entry, which is checked and copied.
PLAIN_OBJECT, REPORT_OBJECT = 250, 2000
# Facts of more bytes than this are heavy work, as each of their values becomes a row.
LARGE_FACTS = 2**18
_COPIES_OF_TEXT = 3
_VALUE = 80
_ARRAY = 150
_LIGHT = 32 * 2**20


def is_light(body: bytes, object_size: int, limit: int) -> bool:
    """Whether it is within the limit, and so cheap that many such bodies may be parsed at once."""
    return len(body) <= _LIGHT // _COPIES_OF_TEXT and _surely_fits(body, object_size, min(limit, _LIGHT))


def check_cost(body: bytes, object_size: int, limit: int) -> None:
    if _surely_fits(body, object_size, limit) or _cost(body, marks_outside_strings(body), object_size) <= limit:
        return
    raise TooLarge(f"the request has so many values that it would take more than max_parse_memory ({limit} bytes)")


def _surely_fits(body: bytes, object_size: int, limit: int) -> bool:
    at_worst = len(body) * (_COPIES_OF_TEXT + object_size)
    return at_worst <= limit or _cost(body, all_marks(body), object_size) <= limit


def _cost(body: bytes, marks: Marks, object_size: int) -> int:
    return len(body) * _COPIES_OF_TEXT + marks.commas * _VALUE + marks.braces * object_size + marks.brackets * _ARRAY
