"""The command line inside the test's own process."""

import pytest

from everspan.cli import main


def outcome(*arguments):
    """Run a command, and give the message of its failure, or else its exit status."""
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code
