"""Every failure that a user can cause or mend. The API maps each class to a status in one place."""

from typing import Any


class RulefuseError(Exception):
    """Its message is shown to the user; `details` become extra members of the problem document."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details


class InvalidInput(RulefuseError):
    pass


class TooLarge(RulefuseError):
    pass


class Unauthenticated(RulefuseError):
    pass


class Forbidden(RulefuseError):
    pass


class NotFound(RulefuseError):
    pass


class Conflict(RulefuseError):
    pass


class StaleRevision(RulefuseError):
    """`If-Match` named a revision that is no longer the live one."""


class Overloaded(RulefuseError):
    pass


class Unavailable(RulefuseError):
    pass


class BadBundle(Conflict):
    """Stored automata or model files are corrupt, or were written by a later release."""


class TrainingError(RulefuseError):
    """Training cannot go on; the message says what to do."""
