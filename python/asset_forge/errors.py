"""What forge raises and warns with."""

from collections.abc import Mapping, Sequence


class ForgeError(Exception):
    """Something could not be done.

    `errors` has each cause, with its file. One bad model does not stop the others, whose results
    are in `rows`.
    """

    def __init__(self, errors: Sequence[str], rows: Sequence[Mapping[str, object]] = ()) -> None:
        super().__init__(errors, rows)
        self.errors = list(errors)
        self.rows = list(rows)

    def __str__(self) -> str:
        return "\n".join(self.errors)


class ForgeWarning(UserWarning):
    """What the command would print as a warning."""
