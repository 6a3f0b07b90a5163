"""The real REPL, on a pseudo-terminal."""

import re
import time

import pexpect
from support import MPIG, bare_environment

PROMPT, MORE = "mpig> ", "  ... "


class Repl:
    """Its home is `folder`. It has no pager and no colour unless the variables ask for them."""

    def __init__(self, folder, *options, size=(24, 80), **variables):
        self.history = folder / ".mpig_history"
        env = bare_environment(folder, TERM="dumb", PAGER="", INPUTRC="/dev/null")
        self.process = pexpect.spawn(
            str(MPIG), list(options), cwd=folder, env=env | variables, dimensions=size, encoding="utf-8", timeout=60
        )
        self.process.delaybeforesend = None
        self.prompt = "hive> " if "--hive" in options else PROMPT
        self.greeting = self.read_to(self.prompt)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if not failure:
            self.process.sendeof()
            self.process.expect(pexpect.EOF)
            assert self.process.wait() == 0, self.process.before
        self.process.delayafterclose = 0
        self.process.close(force=True)

    def read_to(self, text):
        self.process.expect_exact(text)
        return self.process.before.replace("\r", "")

    def enter(self, keys, prompt=None):
        """What is printed after the line, with times made alike."""
        self.process.send(keys + "\r")
        self.read_to("\n")
        return re.sub(r"in [\d.]+ m?s", "in TIME", self.read_to(prompt or self.prompt))

    def interrupt(self):
        self.process.sendintr()
        return self.read_to(PROMPT)

    def line_after(self, keys):
        """What the keys leave on the line. It is made a comment, and read back from the history."""
        self.process.send(keys + "|\x01sh echo do''ne -- \r")
        self.read_to("done\r\n")
        self.read_to(PROMPT)
        return self.history.read_text().splitlines()[-1].removeprefix("sh echo do''ne -- ").removesuffix("|")

    def complete_soon(self, typed, added):
        """An answer that a busy machine is late with serves a later Tab."""
        deadline = time.monotonic() + 60
        while (line := self.line_after(typed + "\t")) != typed + added:
            assert time.monotonic() < deadline, line
