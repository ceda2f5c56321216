"""The errors that users are meant to read."""


class KitError(Exception):
    """A mistake in the input or the request, explained in words."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this instead of a traceback through our own code.
        return [f"{type(self).__name__}: {self}"]


class IRError(KitError):
    """IR that cannot be read or is not valid. `line` and `column` count from 1, and are 0 if unknown."""

    def __init__(self, message: str, file: str = "", line: int = 0, column: int = 0, text: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.column = column
        self.text = text

    @property
    def excerpt(self) -> str:
        """The line at fault with a caret under it, cut down to the caret's neighbourhood if it is long."""
        start = max(0, self.column - 81)
        shown = self.text[start : start + 160]
        lead = "".join(c if c == "\t" else " " for c in shown[: self.column - 1 - start])
        return f"{shown}\n{lead}^" if self.line else shown

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.line else ""
        return f"{place}error: {self.message}\n{self.excerpt}".rstrip()
