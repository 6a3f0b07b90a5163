#include "data/schema.h"

#include "base/suggest.h"

Schema *schema_new(size_t count, Arena *arena) {
    Schema *schema = arena_alloc(arena, sizeof *schema + count * sizeof(Field));
    schema->count = count;
    for (size_t i = 0; i < count; i++)
        schema->fields[i] = field_of_type(TYPE_BYTEARRAY);
    return schema;
}

Schema *schema_of(const Field *fields, size_t count, Arena *arena) {
    Schema *schema = schema_new(count, arena);
    for (size_t i = 0; i < count; i++)
        schema->fields[i] = fields[i];
    return schema;
}

Schema *schema_concat(const Schema *first, const Schema *second, Arena *arena) {
    Schema *schema = schema_new(first->count + second->count, arena);
    for (size_t i = 0; i < schema->count; i++)
        schema->fields[i] = i < first->count ? first->fields[i] : second->fields[i - first->count];
    return schema;
}

Field schema_field(const Schema *schema, size_t index) {
    return schema && index < schema->count ? schema->fields[index] : field_of_type(TYPE_BYTEARRAY);
}

const char **schema_subjects(const Schema *schema, size_t count, Arena *arena) {
    const char **subjects = ARENA_ARRAY(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = schema_field(schema, i).name;
        subjects[i] = name ? arena_printf(arena, "\"%s\"", name) : arena_printf(arena, "$%zu", i);
    }
    return subjects;
}

bool field_same_type(const Field *a, const Field *b) {
    if (a->type != b->type || a->inner == b->inner)
        return a->type == b->type;
    if (!a->inner || !b->inner || a->inner->count != b->inner->count)
        return false;
    for (size_t i = 0; i < a->inner->count; i++)
        if (!field_same_type(&a->inner->fields[i], &b->inner->fields[i]))
            return false;
    return true;
}

bool name_has_suffix(const char *name, const char *suffix) {
    Text whole = text_of(name);
    return text_ends_with(whole, suffix) &&
           text_ends_with((Text){name, whole.length - strlen(suffix)}, "::");
}

const char *name_unqualified(const char *name) {
    const char *colon = name ? strrchr(name, ':') : NULL;
    return colon ? colon + 1 : name;
}

void name_index_add(NameIndex *names, const char *name, size_t position, Arena *arena) {
    Text ending = text_of(name_unqualified(name));
    Positions *alike = map_get(&names->by_ending, ending);
    if (!alike)
        map_put(&names->by_ending, ending, alike = ARENA_NEW(arena, Positions), arena);
    ARENA_APPEND(arena, alike->at, alike->count, position);
}

Positions name_index_get(const NameIndex *names, const char *name) {
    const Positions *alike = map_get(&names->by_ending, text_of(name_unqualified(name)));
    return alike ? *alike : (Positions){0};
}

NameIndex schema_index(const Schema *schema, Arena *arena) {
    NameIndex names = {0};
    for (size_t i = 0; schema && i < schema->count; i++)
        if (schema->fields[i].name)
            name_index_add(&names, schema->fields[i].name, i, arena);
    return names;
}

SchemaMatch schema_find_indexed(const Schema *schema, const NameIndex *names, const char *name,
                                size_t *index) {
    if (!schema)
        return SCHEMA_ABSENT;
    Positions candidates = names ? name_index_get(names, name) : (Positions){NULL, schema->count};
    size_t suffix_count = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        size_t position = candidates.at ? candidates.at[i] : i;
        const char *candidate = schema->fields[position].name;
        if (candidate && strcmp(candidate, name) == 0) {
            *index = position;
            return SCHEMA_FOUND;
        }
        if (candidate && name_has_suffix(candidate, name)) {
            *index = position;
            suffix_count++;
        }
    }
    return suffix_count == 1 ? SCHEMA_FOUND : suffix_count ? SCHEMA_AMBIGUOUS : SCHEMA_ABSENT;
}

SchemaMatch schema_find(const Schema *schema, const char *name, size_t *index) {
    return schema_find_indexed(schema, NULL, name, index);
}

bool schema_hint(const Schema *schema, Error *err) {
    if (!schema)
        return error_hint(err, "there is no schema here: use a position such as $0, or add AS");
    Buffer text = {0};
    schema_format(&text, schema);
    error_hint(err, "the schema here is {%s}", buffer_string(&text));
    buffer_free(&text);
    return false;
}

bool schema_resolve(const Schema *schema, const char *name, Span span, size_t *index, Error *err) {
    SchemaMatch match = schema_find(schema, name, index);
    if (match == SCHEMA_FOUND)
        return true;
    if (match == SCHEMA_AMBIGUOUS) {
        error_set(err, ERROR_SCRIPT, span, "more than one field is called \"%s\"", name);
        error_hint(err, "write it in full, as in \"%s\"", schema->fields[*index].name);
        return schema_hint(schema, err);
    }
    error_set(err, ERROR_SCRIPT, span, "field \"%s\" does not exist", name);
    Suggestion suggestion = {.wanted = text_of(name)};
    for (size_t i = 0; schema && i < schema->count; i++) {
        suggestion_offer(&suggestion, schema->fields[i].name);
        suggestion_offer(&suggestion, name_unqualified(schema->fields[i].name));
    }
    suggestion_hint(&suggestion, err);
    return schema_hint(schema, err);
}

bool schema_check_names(const Schema *schema, Span span, Error *err) {
    Arena scratch = {0};
    Map seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && schema && i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        if (name && map_get(&seen, text_of(name))) {
            error_set(err, ERROR_SCRIPT, span, "two fields are called \"%s\"", name);
            ok = error_hint(err, "give one another name with AS");
        } else if (name) {
            map_put(&seen, text_of(name), name, &scratch);
        }
    }
    arena_free(&scratch);
    return ok;
}

bool schema_check_count(size_t field_count, Span span, Error *err) {
    return field_count <= FIELDS_MAX ||
           error_set(err, ERROR_SCRIPT, span, "there are more than %d fields here", FIELDS_MAX);
}

static bool measure(const Schema *schema, size_t depth, size_t *count, Span span, Error *err) {
    for (size_t i = 0; schema && i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        if (type_is_nested(field->type) && depth == NESTING_MAX)
            return error_set(err, ERROR_SCRIPT, span, "the schema is nested more than %d deep",
                             NESTING_MAX);
        if (!schema_check_count(++*count, span, err) ||
            !measure(field->inner, depth + 1, count, span, err))
            return false;
    }
    return true;
}

bool schema_check_size(const Schema *schema, Span span, Error *err) {
    return measure(schema, 0, &(size_t){0}, span, err);
}

void schema_format(Buffer *out, const Schema *schema) {
    for (size_t i = 0; schema && i < schema->count; i++) {
        buffer_add(out, i ? "," : "");
        if (schema->fields[i].name)
            buffer_printf(out, "%s: ", schema->fields[i].name);
        field_format_type(out, &schema->fields[i]);
    }
}

void field_format_type(Buffer *out, const Field *field) {
    if (field->type == TYPE_BAG && field->is_bare && !field->inner) {
        buffer_add(out, "{}");
        return;
    }
    if (!type_is_nested(field->type)) {
        buffer_add(out, type_name(field->type == TYPE_NULL ? TYPE_BYTEARRAY : field->type));
        return;
    }
    buffer_add(out, field->type == TYPE_MAP ? "map[" : field->type == TYPE_BAG ? "{" : "");
    if (field->type == TYPE_BAG && field->tuple_name)
        buffer_printf(out, "%s: ", field->tuple_name);
    buffer_add(out, field->type == TYPE_MAP ? "" : "(");
    schema_format(out, field->inner);
    buffer_add(out, field->type == TYPE_MAP ? "]" : field->type == TYPE_BAG ? ")}" : ")");
}

const char *field_type_text(const Field *field, Arena *arena) {
    Buffer text = {0};
    field_format_type(&text, field);
    return buffer_finish(&text, arena);
}
