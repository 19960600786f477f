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


class Conflict(EverspanError):
    """The request does not go with the present state of things."""

    status = 409
    code = "conflict"


class AlreadyExists(Conflict):
    """The name is taken."""

    code = "already-exists"


class MinerFailed(Conflict):
    """The result will not come. `cause` is the code of the error that ended the job."""

    code = "miner-failed"

    def __init__(self, detail: str, cause: str = "error") -> None:
        super().__init__(detail)
        self.cause = cause


class VersionExpired(EverspanError):
    """That version is no longer kept."""

    status = 410
    code = "version-expired"


class IdempotencyKeyReused(EverspanError):
    """The key was first sent with another request."""

    status = 422
    code = "idempotency-key-reused"


class DamagedData(EverspanError):
    """Stored data does not match its checksum, or is of a format that this release cannot read."""

    code = "damaged-data"


class Unavailable(EverspanError):
    """The database cannot be reached just now."""

    status = 503
    code = "unavailable"


class UnsupportedMediaType(EverspanError):
    """The request's body is not of the type that the call takes."""

    status = 415
    code = "unsupported-media-type"


class JobLimitExceeded(EverspanError):
    """A job took more time or memory than the service allows."""

    code = "job-limit-exceeded"


class ClusterUnavailable(EverspanError):
    """The Dask cluster cannot be used."""

    status = 503
    code = "cluster-unavailable"
