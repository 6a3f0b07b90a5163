"""What a schema function is given: the parts of Pig's Java classes that such functions use."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

# The constants of Pig's DataType.
TYPE_CODES = {
    "boolean": 5,
    "int": 10,
    "long": 15,
    "float": 20,
    "double": 25,
    "datetime": 30,
    "bytearray": 50,
    "chararray": 55,
    "biginteger": 65,
    "bigdecimal": 70,
    "map": 100,
    "tuple": 110,
    "bag": 120,
}
BRACKETS = {"map": "[%s]", "tuple": "(%s)", "bag": "{%s}"}


class FieldSchema:
    def __init__(self, alias, type_name, inner):
        # type: (str | None, str, Sequence[Any]) -> None
        self.alias = alias
        self.type_name = type_name
        self.type = TYPE_CODES[type_name]
        if inner and type_name == "bag":
            inner = [(None, "tuple", inner)]
        self.schema = Schema(inner) if inner else None

    def __str__(self):
        # type: () -> str
        brackets = BRACKETS.get(self.type_name)
        written = brackets % (self.schema or "") if brackets else self.type_name
        return "%s:%s" % (self.alias, written) if self.alias else written


class Schema:
    def __init__(self, fields):
        # type: (Sequence[Any]) -> None
        self.fields = [FieldSchema(*field) for field in fields]

    def getFields(self):
        # type: () -> list[FieldSchema]
        return self.fields

    def getField(self, which):
        # type: (int | str) -> FieldSchema | None
        if isinstance(which, int):
            return self.fields[which]
        return next((field for field in self.fields if field.alias == which), None)

    def size(self):
        # type: () -> int
        return len(self.fields)

    def __str__(self):
        # type: () -> str
        return ",".join(map(str, self.fields))
