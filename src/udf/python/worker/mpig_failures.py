"""Puts the exception in hand into words."""

import sys

# With the function's name, these fit in an Error's message.
SUMMARY_BYTES, FRAMES_BYTES = 240, 660
JAVA_PACKAGES = ("java", "javax", "org", "com")
WORKER = sys.path[0]


def encoded(text):
    # type: (str | bytes) -> bytes
    return text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")


def hint_for(error):
    # type: (BaseException | None) -> str
    if not isinstance(error, ImportError):
        return ""
    if str(error).split(" ")[-1].strip("'").split(".")[0] in JAVA_PACKAGES:
        return "mpig has no JVM, so Python code cannot import Java classes"
    return "the interpreter is %s; SET mpig.python names another" % sys.executable


def describe():
    # type: () -> tuple[bytes, str]
    """A message that has the innermost of the user's frames, and a hint."""
    import traceback

    kind, error, trace = sys.exc_info()
    # Without their columns, which are wrong where a line was rewritten.
    entries = [(path, number, name, line) for path, number, name, line in traceback.extract_tb(trace)]
    entries = [entry for entry in entries if not entry[0].startswith((WORKER, "<frozen "))]
    frames = [encoded(frame) for frame in traceback.format_list(entries)]
    lines = [encoded(line) for line in traceback.format_exception_only(kind, error)]
    while lines[0].startswith(b" "):  # The place of a syntax error.
        frames.append(lines.pop(0))
    summary = b"".join(lines).rstrip()
    if len(summary) > SUMMARY_BYTES:
        summary = encoded(summary[:SUMMARY_BYTES].decode("utf-8", "ignore")) + b"..."
    shown = b""
    while frames and len(frames[-1]) + len(shown) <= FRAMES_BYTES:
        shown = frames.pop() + shown
    if frames:
        shown = b"  ...\n" + (shown or frames[-1].splitlines()[0])
    heading = b"\nTraceback (most recent call last):\n" if shown else b""
    return summary + heading + shown.rstrip(), hint_for(error)
