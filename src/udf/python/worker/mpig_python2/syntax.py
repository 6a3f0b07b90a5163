"""Rewrites Python 2's syntax token by token. Python's own tokenizer refuses it, and lib2to3 is gone."""

from __future__ import annotations

import re

RUNTIME = "__python2__"
TOKEN = re.compile(
    r"""(?P<gap>(?:[ \t\f]|\\\n|\#[^\n]*)*)
    (?P<text>
        (?i:[ubf]?r?|r[bf])
        (?: '''(?:\\.|[^\\])*?''' | \"\"\"(?:\\.|[^\\])*?\"\"\"
          | '(?:\\.|[^\\'\n])*' | "(?:\\.|[^\\"\n])*" )
      | (?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)? | \d+[eE][-+]?\d+ | \w+ | <> | >> | [=!<>]= | . | \Z
    )""",
    re.VERBOSE | re.DOTALL,
)
CLOSERS = {"(": ")", "[": "]", "{": "}", "`": "`"}
BLOCK_WORDS = {"if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class"}


class Token:
    """A token, or a pair of brackets with all that is in them."""

    def __init__(self, gap: str, text: str) -> None:
        self.gap = gap  # The blanks and comments before it.
        self.text = text
        self.inside: list[Token] = []  # Ends with the closing bracket.
        self.after = ""

    def __str__(self) -> str:
        return self.gap + self.text + "".join(map(str, self.inside)) + self.after


def read_tokens(source: str) -> list[Token]:
    outermost = Token("", "")
    unclosed = [outermost]
    newlines = ""  # Within brackets they are only blanks.
    for match in TOKEN.finditer(source):
        token = Token(newlines + match["gap"], match["text"])
        newlines = ""
        if token.text == "\n" and len(unclosed) > 1:
            newlines = str(token)
            continue
        unclosed[-1].inside.append(token)
        if token.text == CLOSERS.get(unclosed[-1].text):
            unclosed.pop()
        elif token.text in CLOSERS:
            unclosed.append(token)
    return outermost.inside


def find(tokens: list[Token], text: str, start: int = 0) -> int:
    """The index of the first such token outside the parameters of any lambda, or the length."""
    lambdas = 0
    for index in range(start, len(tokens)):
        found = tokens[index].text
        if found == text and not lambdas:
            return index
        lambdas += (found == "lambda") - (found == ":" and lambdas > 0)
    return len(tokens)


def as_text(escapes: re.Match[str]) -> str:
    if escapes["other"]:
        return "\\" + escapes[0] if escapes["other"] in "uUN" else escapes[0]
    try:
        return bytes.fromhex(escapes[0].replace("\\x", "")).decode()
    except UnicodeDecodeError:
        return escapes[0]


def fix_string(text: str, futures: set[str]) -> str:
    """Both of Python 2's kinds of string become text, so escapes that spell UTF-8 are decoded."""
    body = text.lstrip("uUbBrRfF")
    prefix = text[: -len(body)].lower()
    if "unicode_literals" in futures and prefix in ("", "r"):
        prefix = "u" + prefix
    if prefix == "ur":
        return "r" + re.sub(r"\\\\|\\u([0-9a-fA-F]{4})", lambda m: chr(int(m[1], 16)) if m[1] else m[0], body)
    if prefix in ("", "b"):
        return re.sub(r"(?:\\x[89a-fA-F][0-9a-fA-F])+|\\(?P<other>.)", as_text, body)
    return prefix.replace("b", "") + body


def fix_token(token: Token, futures: set[str]) -> None:
    text = token.text
    if text == "<>":
        token.text = "!="
    elif text == "`" and token.inside:
        token.text, token.inside[-1].text = "repr((", "))"
    elif len(text) > 1 and text[-1] in "'\"":
        token.text = fix_string(text, futures)
    elif text[:1].isdigit():
        token.text = re.sub(r"^0(?=[0-7]+$)", "0o", text.rstrip("lL"))


def name_tuple_parameters(parameters: list[Token]) -> None:
    """In `lambda (k, v): v` the tuple becomes one name, which `loading` can read the pattern from."""
    for index, token in enumerate(parameters):
        if token.text == "(" and (index == 0 or parameters[index - 1].text == ","):
            pattern = str(token)[len(token.gap) :]
            token.text, token.inside = f"{RUNTIME}{pattern.encode().hex()}", []
            token.after = "\\\n" * pattern.count("\n")


def fix_expressions(tokens: list[Token], futures: set[str]) -> None:
    for index, token in enumerate(tokens):
        if token.text == "lambda":
            name_tuple_parameters(tokens[index + 1 : find(tokens, ":", index + 1)])
        elif token.text == "def" and index + 2 < len(tokens):
            name_tuple_parameters(tokens[index + 2].inside)
        fix_expressions(token.inside, futures)
        fix_token(token, futures)


def fix_print(statement: list[Token]) -> None:
    keyword, *rest = statement
    if len(rest) == 1 and rest[0].text == "(":
        return
    ending = ")"
    keyword.text = "print("
    if rest and rest[0].text == ">>":
        keyword.text, rest[0].text = f"{RUNTIME}.print_to(", ""
    if rest and rest[-1].text == ",":
        ending = "end=' ')"
    statement[-1].after += ending


def fix_statement(statement: list[Token], futures: set[str]) -> None:
    keyword = statement[0].text
    comma = find(statement, ",")
    if keyword == "print" and "print_function" not in futures:
        fix_print(statement)
    elif keyword == "except" and comma < len(statement):
        statement[comma].text = " as "
    elif keyword == "raise" and comma < len(statement):
        statement[0].after = f" {RUNTIME}.exception("
        statement[-1].after += ")"
    elif keyword == "exec" and len(statement) > 1 and statement[1].text != "(":
        statement[0].after = "("
        for token in statement[find(statement, "in") :][:1]:
            token.text = ","
        statement[-1].after += ")"


def fix_line(line: list[Token], futures: set[str]) -> None:
    line[0].gap = line[0].gap.expandtabs(8)
    if [token.text for token in line[:2]] == ["from", "__future__"]:
        futures.update(token.text for outer in line for token in (outer, *outer.inside))
    fix_expressions(line, futures)
    start = 0
    while start < len(line):
        end = find(line, ":" if line[start].text in BLOCK_WORDS else ";", start)
        if end > start:
            fix_statement(line[start:end], futures)
        start = end + 1


def rewrite(source: str) -> tuple[str, set[str]]:
    """The new source, and the words of its imports from __future__."""
    tokens = read_tokens(source)
    futures: set[str] = set()
    line: list[Token] = []
    for token in tokens:
        if token.text not in ("\n", ""):
            line.append(token)
        elif line:
            fix_line(line, futures)
            line = []
    return "".join(map(str, tokens)), futures
