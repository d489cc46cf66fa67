"""A plant's logger, as a process of its own. It does what each line of its input says, then answers."""

import json
import os
import sys
from pathlib import Path

held = {}


def append(path, text):
    """As loggers do, it keeps the file open between writes."""
    if path not in held:
        held[path] = Path(path).open("a", encoding="utf-8", newline="")  # noqa: SIM115
    held[path].write(text)
    held[path].flush()


def close(path):
    held.pop(path).close()


def close_all():
    for path in list(held):
        close(path)


def truncate(path, text):
    close_all()
    os.truncate(path, 0)
    append(path, text)


def replace(path, text):
    append(f"{path}.tmp", text)
    move(f"{path}.tmp", path)


def move(path, to):
    close_all()
    while True:
        try:
            return Path(path).replace(to) and None
        except PermissionError:
            continue  # Windows refuses for the instant in which a reader has the file open


def lock(path):
    """Until the file is closed."""
    append(path, "")
    if sys.platform == "win32":
        import msvcrt

        held[path].seek(0)
        msvcrt.locking(held[path].fileno(), msvcrt.LK_LOCK, 100)
    else:
        import fcntl

        fcntl.flock(held[path], fcntl.LOCK_EX | fcntl.LOCK_NB)


if __name__ == "__main__":
    for line in sys.stdin:
        action, *arguments = json.loads(line)
        globals()[action](*arguments)
        print("done", flush=True)
