"""The decorators that declare schemas. A file may also use them with no import."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

DECORATORS = ("outputSchema", "outputSchemaFunction", "schemaFunction")


def marker(attribute):
    # type: (str) -> Callable[[str], Callable[[Any], Any]]
    def decorator(argument):
        # type: (str) -> Callable[[Any], Any]
        def mark(function):
            # type: (Any) -> Any
            setattr(function, attribute, argument)
            return function

        return mark

    return decorator


outputSchema, outputSchemaFunction, schemaFunction = map(marker, DECORATORS)


def log_level_setter(level):
    # type: (str) -> Any
    def set_level():
        # type: () -> None
        import logging

        logging.basicConfig()
        logging.getLogger().setLevel(level)

    return staticmethod(set_level)


class udf_logging:
    set_log_level_error = log_level_setter("ERROR")
    set_log_level_warn = log_level_setter("WARNING")
    set_log_level_info = log_level_setter("INFO")
    set_log_level_debug = log_level_setter("DEBUG")
