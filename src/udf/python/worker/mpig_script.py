"""The user's file: compiled as its engine asks, and run when that is first needed."""

import _ast
import os
import sys
import types

import pig_util
from mpig_outline import Outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Sequence

MODULE_NAME = "__lib__"  # As in Pig, where some files test for it.
VARIADIC = 0x04  # Among a code object's flags.

if sys.version_info >= (3,):
    import builtins

    def parse(source, path, engine):
        # type: (bytes, str, str) -> tuple[Any, dict[str, object]]
        """The file's tree, and the builtins that it must be run with."""
        if engine != "jython":
            try:
                return compile(source, path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True), vars(builtins)
            except SyntaxError:
                if engine == "python":
                    raise
        import mpig_python2.loading

        return mpig_python2.loading.parse(source, path)

    class Neighbours:
        """Reads the modules beside the file as the file itself is read."""

        def __init__(self, folders, engine):
            # type: (list[str], str) -> None
            self.folders = folders
            self.engine = engine

        def find_spec(self, name, path=None, target=None):
            # type: (str, Sequence[str] | None, object) -> Any
            from importlib.machinery import PathFinder, SourceFileLoader

            spec = PathFinder.find_spec(name, path)
            if not spec or not spec.origin or not isinstance(spec.loader, SourceFileLoader):
                return spec
            own = [os.path.join(folder, *name.split(".")) for folder in self.folders]
            if any(spec.origin in (stem + ".py", os.path.join(stem, "__init__.py")) for stem in own):
                vars(spec.loader)["exec_module"] = self.run_module
            return spec

        def run_module(self, module):
            # type: (Any) -> None
            with open(module.__file__, "rb") as file:
                tree, module.__builtins__ = parse(file.read(), module.__file__, self.engine)
            exec(compile(tree, module.__file__, "exec", dont_inherit=True), vars(module))

    def prepare_imports(folders, engine):
        # type: (list[str], str) -> None
        if engine != "python":
            last = [getattr(finder, "__name__", "") for finder in sys.meta_path].index("PathFinder")
            sys.meta_path.insert(last, Neighbours(folders, engine))

    native_path = os.fsdecode

else:
    import codecs
    import re

    import __builtin__ as builtins

    def parse(source, path, engine):
        if not source.startswith(codecs.BOM_UTF8) and not re.match(r"(.*\n)?[ \t]*#.*coding[:=]", source):
            source = codecs.BOM_UTF8 + source
        return compile(source, path, "exec", _ast.PyCF_ONLY_AST, True), vars(builtins)

    def prepare_imports(folders, engine):
        pass

    native_path = str


def takes_nothing(function):
    # type: (object) -> bool
    code = getattr(function, "__code__", None)
    return code is not None and code.co_argcount == 0 and not code.co_flags & VARIADIC


class Script:
    def __init__(self, path, source, engine):
        # type: (bytes, bytes, str) -> None
        self.path = native_path(path)
        folders = [os.path.dirname(os.path.abspath(self.path)), os.getcwd()]
        for name in pig_util.DECORATORS:
            setattr(builtins, name, getattr(pig_util, name))
        tree, self.builtins = parse(source, self.path, engine)
        self.code = compile(tree, self.path, "exec", dont_inherit=True)
        self.outline = Outline(tree)
        self.globals = None  # type: dict[str, Any] | None
        # At the end, as in Pig, so that a file called string.py hides nothing.
        sys.path.extend(folders)
        sys.argv = [self.path]
        prepare_imports(folders, engine)

    def run(self):
        # type: () -> dict[str, Any]
        if self.globals is None:
            module = sys.modules[MODULE_NAME] = types.ModuleType(MODULE_NAME)
            vars(module).update(__file__=self.path, __builtins__=self.builtins)
            try:
                exec(self.code, vars(module))
            except SystemExit as request:
                if request.code:
                    raise
            self.globals = vars(module)
        return self.globals

    def function_names(self, may_run):
        # type: (bool) -> list[str]
        if not may_run and self.outline.is_complete:
            names = list(self.outline.names)
        else:
            names = [
                name
                for name, value in list(self.run().items())
                if callable(value) and not isinstance(value, type) and not hasattr(value, "schemaFunction")
            ]
        return sorted(name for name in names if name and not name.startswith("__") and name not in pig_util.DECORATORS)

    def function(self, name):
        # type: (str) -> Callable[..., object]
        function = self.run().get(name)
        if not callable(function):
            raise NameError("%s has no function called %s" % (self.path, name))
        # Pig drops the arguments of a function that takes none.
        return (lambda *unused: function()) if takes_nothing(function) else function

    def schema(self, name, fields):
        # type: (str, Sequence[Any]) -> str | None
        if self.globals is None and name in self.outline.schemas:
            return self.outline.schemas[name]
        self.function(name)
        function = self.run()[name]
        if not hasattr(function, "outputSchemaFunction"):
            # The text counts too, as in streaming_python: a file may bring a decorator that does nothing.
            schema = getattr(function, "outputSchema", self.outline.written_schemas.get(name))
        elif hasattr(function, "outputSchema"):
            raise TypeError("it has both outputSchema and outputSchemaFunction")
        else:
            from mpig_schemas import Schema

            schema = self.function(function.outputSchemaFunction)(Schema(fields))
        return None if schema is None else "%s" % (schema,)
