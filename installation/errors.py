"""The one kind of error that users see."""


class Problem(Exception):
    """Something that the user can mend. The message says what is wrong and what to do."""
