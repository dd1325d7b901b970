"""Every failure that a user can cause or correct. `status` is what the API answers it with."""

from typing import Any


class RulefuseError(Exception):
    """Its message is shown to the user; `details` become extra members of the problem document."""

    status = 500

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details


class InvalidInput(RulefuseError):
    status = 422


class TooLarge(RulefuseError):
    status = 413


class Unauthenticated(RulefuseError):
    status = 401


class Forbidden(RulefuseError):
    status = 403


class NotFound(RulefuseError):
    status = 404


class Conflict(RulefuseError):
    status = 409


class StaleRevision(RulefuseError):
    """`If-Match` named a revision that is no longer the live one."""

    status = 412


class Overloaded(RulefuseError):
    status = 429


class Unavailable(RulefuseError):
    status = 503


class BadBundle(Conflict):
    """Stored automata or model files are corrupt, or were written by a later release."""


class TrainingError(RulefuseError):
    """Training cannot go on; the message says what to do."""

    status = 422
