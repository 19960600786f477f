"""The errors of the library, the command line and the HTTP API."""

from typing import ClassVar


class EverspanError(Exception):
    """Something that the user can act on. The message says what and how."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "error"


class InvalidData(EverspanError, ValueError):
    """The data cannot be used as given. Nothing of it was kept."""

    status = 422
    code = "invalid-data"


class InvalidOptions(EverspanError, ValueError):
    """An option is wrong, or does not go with the data or with another option."""

    status = 422
    code = "invalid-options"


class LimitExceeded(EverspanError):
    """The input is past a stated limit."""

    status = 413
    code = "limit-exceeded"


class Unauthorized(EverspanError):
    """The request needs a valid API key."""

    status = 401
    code = "unauthorized"


class Forbidden(EverspanError):
    """The key is read-only or, where there are no keys, the request is not from this machine."""

    status = 403
    code = "forbidden"


class NotFound(EverspanError, LookupError):
    """There is nothing by that name."""

    status = 404
    code = "not-found"


class TooManyPatterns(EverspanError):
    """The search found more frequent patterns than `max_patterns`."""

    status = 409
    code = "too-many-patterns"


class BoundaryTooLarge(EverspanError):
    """The boundary is too large to work out. The frequent patterns are not affected."""

    status = 409
    code = "boundary-too-large"
