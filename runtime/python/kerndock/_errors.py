"""What every failure raises."""

import enum


class Code(enum.IntEnum):
    """The kind of a failure, as in the C++ API."""

    bad_argument = 1
    bad_launch = 2
    not_found = 3
    ambiguous = 4
    bad_manifest = 5
    bad_plugin = 6
    bad_config = 7
    build_failed = 8
    unsupported = 9
    no_device = 10
    out_of_memory = 11
    driver = 12
    device_fault = 13
    kernel_failed = 14
    io = 15
    not_recordable = 16
    interrupted = 17
    timed_out = 18
    data_lost = 19


class Error(RuntimeError):
    """A failure. Its text is for people; programs look at `code`.

    `kernel` is the full name of the isolated kernel that crashed or hung, or empty.
    """

    __module__ = "kerndock"

    def __init__(self, code: int, message: str, kernel: str = "") -> None:
        super().__init__(message)
        self.code = Code(code)
        self.kernel = kernel

    def __reduce__(self) -> tuple[type["Error"], tuple[int, str, str]]:
        return Error, (int(self.code), str(self), self.kernel)


class WrongType(Error, TypeError):
    """A method was given a value of a kind that it never takes."""

    def __reduce__(self) -> tuple[type[Error], tuple[int, str, str]]:
        return WrongType, (int(self.code), str(self), self.kernel)
