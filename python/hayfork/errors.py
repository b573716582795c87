"""The exceptions, arranged as PEP 249 asks. The package itself offers each of them too."""


class Warning(UserWarning):
    """The answer is right, but something needs attention, such as a damaged index."""


class Error(Exception):
    """The base of every error that Hayfork raises."""


class InterfaceError(Error):
    """A database, cursor or result was used after its close, or in a forked child."""


class DatabaseError(Error):
    """A statement or a job failed. A write that fails has changed nothing."""


class ProgrammingError(DatabaseError):
    """A mistake in the SQL, its parameters or a definition, such as an unknown table."""


class DataError(DatabaseError):
    """A value does not convert, or is out of range."""


class IntegrityError(DatabaseError):
    """Rows would break a primary key, a unique index or NOT NULL."""


class OperationalError(DatabaseError):
    """A file, the network or the memory failed."""


class CancelledError(OperationalError):
    """The statement was stopped by `Database.cancel`."""


class NotSupportedError(DatabaseError):
    """Hayfork lacks the feature."""


class InternalError(DatabaseError):
    """A fault in Hayfork or in a library under it."""
