#include "io/format/avro/avro_type.h"

#include "base/map.h"
#include "base/utf8.h"
#include "data/number.h"

static const AvroType bare_types[AVRO_KIND_COUNT] = {
    [AVRO_NULL] = {AVRO_NULL, "null"},
    [AVRO_BOOLEAN] = {AVRO_BOOLEAN, "boolean", .size = 1},
    [AVRO_INT] = {AVRO_INT, "int"},
    [AVRO_LONG] = {AVRO_LONG, "long"},
    [AVRO_FLOAT] = {AVRO_FLOAT, "float", .size = 4},
    [AVRO_DOUBLE] = {AVRO_DOUBLE, "double", .size = 8},
    [AVRO_BYTES] = {AVRO_BYTES, "bytes"},
    [AVRO_STRING] = {AVRO_STRING, "string"},
    [AVRO_FIXED] = {AVRO_FIXED, "fixed"},
    [AVRO_ENUM] = {AVRO_ENUM, "enum"},
    [AVRO_RECORD] = {AVRO_RECORD, "record"},
    [AVRO_ARRAY] = {AVRO_ARRAY, "array"},
    [AVRO_MAP] = {AVRO_MAP, "map"},
    [AVRO_UNION] = {AVRO_UNION, "union"},
};

typedef struct TypeParser {
    Arena *arena;
    Error *err;
    Map named; /* By full name. */
} TypeParser;

const AvroType *avro_primitive(AvroKind kind) {
    return &bare_types[kind];
}

Text avro_type_text(const AvroType *type, Arena *arena) {
    return type->json.text.length ? type->json.text
                                  : text_of(arena_printf(arena, "\"%s\"", type->name));
}

size_t avro_find_member(const AvroType *type, Text name) {
    size_t index = 0;
    while (index < type->member_count && !text_is(name, type->members[index].name))
        index++;
    return index;
}

/* NULL unless it is a string. */
static const char *string_of(Json json, Arena *arena) {
    return json.kind == JSON_STRING
               ? arena_string(arena, utf8_repair(json_text(json, arena), arena))
               : NULL;
}

static bool fail(TypeParser *parser, const char *problem, const char *name) {
    return error_set(parser->err, ERROR_SCRIPT, NO_SPAN, "%s \"%s\"", problem, name);
}

static const char *qualify(const char *name, const char *space, Arena *arena) {
    return space[0] && !strchr(name, '.') ? arena_printf(arena, "%s.%s", space, name) : name;
}

/* AVRO_UNION, which has no name, if there is none. */
static AvroKind kind_named(const char *name) {
    AvroKind kind = AVRO_NULL;
    while (kind < AVRO_UNION && strcmp(name, bare_types[kind].name) != 0)
        kind++;
    return strcmp(name, "error") == 0 ? AVRO_RECORD : kind;
}

static const AvroType *find_type(TypeParser *parser, const char *name, const char *space) {
    AvroKind kind = kind_named(name);
    if (kind <= AVRO_STRING)
        return &bare_types[kind];
    const AvroType *type = map_get(&parser->named, text_of(qualify(name, space, parser->arena)));
    if (!type && !(type = map_get(&parser->named, text_of(name))))
        fail(parser, "there is no type", name);
    return type;
}

/* Changes `*space` to the namespace of what is inside the type. */
static bool define(TypeParser *parser, AvroType *type, const char **space) {
    Arena *arena = parser->arena;
    const char *name = string_of(json_member(type->json, "name"), arena);
    const char *own_space = string_of(json_member(type->json, "namespace"), arena);
    if (!name)
        return fail(parser, "a name is missing from a type of kind", type->name);
    type->full_name = qualify(name, own_space ? own_space : *space, arena);
    const char *dot = strrchr(type->full_name, '.');
    type->name = dot ? dot + 1 : name;
    *space = dot ? arena_string(arena, text_between(type->full_name, dot)) : "";
    /* Pig's own files may define a name twice. */
    map_put(&parser->named, text_of(type->full_name), type, arena);
    return true;
}

static const AvroType *parse_type(TypeParser *parser, Json json, const char *space);

static bool add_member(TypeParser *parser, AvroType *type, AvroMember member, Json of,
                       const char *space) {
    if (type->kind != AVRO_ENUM && !(member.type = parse_type(parser, of, space)))
        return false;
    if (type->kind == AVRO_UNION && member.type->kind == AVRO_UNION)
        return fail(parser, "a union may not hold a type of kind", member.type->name);
    if (member.type && member.type->depth >= type->depth)
        type->depth = member.type->depth + 1;
    ARENA_APPEND(parser->arena, type->members, type->member_count, member);
    return type->depth <= JSON_DEPTH_MAX ||
           fail(parser, "types are nested more than 100 deep in", type->name);
}

static bool add_members(TypeParser *parser, AvroType *type, Json list, const char *space) {
    if (list.kind != JSON_ARRAY)
        return fail(parser, "a list of fields or symbols is missing from", type->name);
    Json key, json;
    Map names = {0};
    for (JsonWalk walk = json_walk(list.text.bytes); json_next(&walk, &key, &json);) {
        bool is_field = type->kind == AVRO_RECORD;
        const char *name = string_of(is_field ? json_member(json, "name") : json, parser->arena);
        if (type->kind != AVRO_UNION && (!name || map_get(&names, text_of(name))))
            return fail(parser, "a name is missing or repeated in", type->name);
        if (name)
            map_put(&names, text_of(name), name, parser->arena);
        if (!add_member(parser, type, (AvroMember){name, NULL, json},
                        is_field ? json_member(json, "type") : json, space))
            return false;
    }
    return true;
}

static bool parse_attributes(TypeParser *parser, AvroType *type, const char *space) {
    Json json = type->json;
    int64_t size;
    if (type->kind >= AVRO_FIXED && type->kind <= AVRO_RECORD && !define(parser, type, &space))
        return false;
    switch (type->kind) {
    case AVRO_FIXED:
        if (!number_parse_integer(json_member(json, "size").text, &size) || size < 0)
            return fail(parser, "a size is missing from", type->name);
        type->size = (size_t)size;
        return true;
    case AVRO_ENUM:
        return add_members(parser, type, json_member(json, "symbols"), space);
    case AVRO_RECORD:
        return add_members(parser, type, json_member(json, "fields"), space);
    case AVRO_UNION:
        return add_members(parser, type, json, space);
    case AVRO_ARRAY:
        return add_member(parser, type, (AvroMember){0}, json_member(json, "items"), space);
    case AVRO_MAP:
        return add_member(parser, type, (AvroMember){0}, json_member(json, "values"), space);
    default:
        return true;
    }
}

static const AvroType *parse_type(TypeParser *parser, Json json, const char *space) {
    Arena *arena = parser->arena;
    Json tag = json.kind == JSON_OBJECT ? json_member(json, "type") : json;
    const char *name = string_of(tag, arena);
    if (!name && json.kind != JSON_ARRAY) {
        if (tag.kind >= JSON_ARRAY)
            return parse_type(parser, tag, space);
        fail(parser, "an attribute is missing, such as", "type");
        return NULL;
    }
    AvroKind kind = name ? kind_named(name) : AVRO_UNION;
    if (name && (json.kind == JSON_STRING || kind == AVRO_UNION))
        return find_type(parser, name, space);
    AvroType *type = arena_copy(arena, &bare_types[kind], sizeof *type);
    type->json = json;
    type->logical = string_of(json_member(json, "logicalType"), arena);
    return parse_attributes(parser, type, space) ? type : NULL;
}

static void blank_comments(char *at) {
    for (bool is_quoted = false; *at; at++) {
        const char *end = at;
        if (is_quoted && at[0] == '\\' && at[1])
            at++;
        else if (at[0] == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && at[0] == '/' && at[1] == '/')
            end = strchrnul(at, '\n');
        else if (!is_quoted && at[0] == '/' && at[1] == '*' && strstr(at + 2, "*/"))
            end = strstr(at + 2, "*/") + 2;
        if (end > at)
            memset(at, ' ', (size_t)(end - at));
    }
}

bool avro_read_json(Text text, Arena *arena, Json *json) {
    text = utf8_without_mark(text);
    char *padded = arena_zeroed(arena, text.length + 1 + JSON_PADDING);
    memcpy(padded, text.bytes, text.length);
    blank_comments(padded);
    const char *end = json_read(json_skip_blanks(padded), json, 0);
    return end && !*json_skip_blanks(end);
}

const AvroType *avro_type_parse(Text text, Arena *arena, Error *err) {
    Json json;
    if (avro_read_json(text, arena, &json))
        return parse_type(&(TypeParser){arena, err}, json, "");
    error_set(err, ERROR_SCRIPT, NO_SPAN, "it is not JSON");
    return NULL;
}
