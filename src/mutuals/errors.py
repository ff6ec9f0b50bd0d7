"""The errors that are meant for users."""


class MutualsError(Exception):
    """A problem that the user can put right. Its text is the whole message, and is shown without a traceback."""


class UnknownUserError(MutualsError, LookupError):
    """A look-up named somebody who is not in the results."""

    def __init__(self, user: object) -> None:
        hint = "Ids are matched exactly, case included, and inactive users are left out."
        super().__init__(f"there is no user {str(user)!r} in the results. {hint}")
        self.user = user
