"""Finds the user's own modules that a file needs, so that they can be sent to other machines."""

import os
import re
import site
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

# The text is searched, since an import inside a function has not run yet, and may be Python 2.
IMPORT = re.compile(r"\bfrom[ \t]+(\w+)[\w.]*[ \t]+import\b|\bimport[ \t]+([\w., \t]+)")


def is_installed(path):
    # type: (str) -> bool
    homes = [os.path.dirname(os.__file__), getattr(site, "USER_SITE", None) or os.devnull]
    return "-packages" + os.sep in path + os.sep or any((path + os.sep).startswith(home + os.sep) for home in homes)


def imported_names(source):
    # type: (bytes) -> Iterator[str]
    for package, modules in IMPORT.findall(source.decode("utf-8", "replace")):
        for name in (package or modules).split(","):
            for word in name.split()[:1]:
                yield word.split(".")[0]


def sources_in(path):
    # type: (str) -> list[str]
    if os.path.isfile(path):
        return [path]
    return [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names if name.endswith(".py")]


def needed_paths(source):
    # type: (bytes) -> list[str]
    """The modules, packages and archives on the search path that did not come with Python or from pip."""
    places = [os.path.abspath(place) for place in sys.path[1:]]  # The first is mpig's own.
    places = [place for place in places if not is_installed(place)]
    found = [place for place in places if os.path.isfile(place)]
    names = list(imported_names(source))
    names += [name.split(".")[0] for name, module in list(sys.modules.items()) if is_own(module, places)]
    seen = {""}
    for name in names:  # It grows.
        if name in seen:
            continue
        seen.add(name)
        for stem in [os.path.join(place, name) for place in places]:
            for path in (stem + ".py", stem):
                sources = sources_in(path) if os.path.isdir(path) or path.endswith(".py") else []
                found += [path] if sources else []
                for each in sources:
                    with open(each, "rb") as file:
                        names.extend(imported_names(file.read()))
    return found


def is_own(module, places):
    # type: (object, list[str]) -> bool
    path = os.path.abspath(getattr(module, "__file__", None) or os.devnull)
    return not is_installed(path) and any(path.startswith(place + os.sep) for place in places)
