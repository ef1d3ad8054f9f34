"""The ways in which a check ends without passing."""


class Mistake(BaseException):
    """A hint. Not an Exception, so that a student's own `except` cannot swallow it."""

    def __init__(self, english: str, chinese: str = "") -> None:
        super().__init__(english)
        self.hints = {"en": english, "zh": chinese or english}


class Undecided(Mistake):
    """The answer cannot be judged yet, so it is not called wrong."""


class Endless(Mistake):
    """Raised inside a loop of the student's, so its traceback says which."""


def expect(condition: object, english: str, chinese: str = "") -> None:
    if not condition:
        raise Mistake(english, chinese)
