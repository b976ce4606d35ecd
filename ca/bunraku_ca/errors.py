"""Why the authority refuses."""

from bunraku_catalog.errors import BunrakuError


class AuthorityError(BunrakuError):
    pass


class Refused(AuthorityError):
    """The request is malformed, or asks for what is not given."""


class UnknownName(AuthorityError):
    pass


class WrongState(AuthorityError):
    """The name is known, but this cannot be done to it now."""


class Replaced(AuthorityError):
    """Another server has replaced the CA, so this one must neither sign nor admit anyone."""


class TooMany(AuthorityError):
    pass
