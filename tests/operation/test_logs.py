import json
import subprocess
import sys

PROGRAM = """
import logging, sys
from everspan.logs import configure_logging
from everspan.settings import Settings

configure_logging(Settings(log_format="json"))
item = sys.argv[1]
try:
    try:
        {}[item]
    except KeyError as error:
        raise ValueError(item) from error
except ValueError:
    logging.getLogger("library").exception("it failed")
"""


def test_an_exception_is_logged_by_class_and_place_without_its_message():
    command = [sys.executable, "-c", PROGRAM, "private_item"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    event = json.loads(log)
    assert (event["event"], event["level"]) == ("it failed", "error")
    assert "KeyError" in event["exception"] and "ValueError" in event["exception"]
    assert "private_item" not in log
