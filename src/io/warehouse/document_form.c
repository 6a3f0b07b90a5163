/* The DocumentForm of table_form.h. A column that is mapped to "address.city" becomes the field
 * "city" of a tuple "address", so projections and filters reach a server as they do for Pig. */
#include "io/warehouse/table_form.h"

#include "io/format/bson/bson_convert.h"
#include "io/format/bson/bson_text.h"

#define MAPPING_KEY "mongo.columns.mapping"

/* A column, or a document that only holds some. */
typedef struct Node {
    const char *key;
    const Field *field; /* NULL for such a document. */
    size_t column;
    struct Node **children;
    size_t child_count;
    Map by_key; /* Of the children. Where several have one key, a document that holds columns. */
} Node;

struct DocumentForm {
    Node root;
    const Schema *schema;
    HiveColumns columns; /* With their stored types. */
};

typedef struct Mapper {
    const Table *table;
    Map rules; /* From a column, or a path into one, to a path in the documents. */
    Arena *arena;
} Mapper;

static bool read_rules(Mapper *mapper, Error *err) {
    const char *json = table_property(mapper->table, MAPPING_KEY);
    Text document;
    if (!json || mapper->table->storage == STORAGE_JSON)
        return true;
    if (!bson_parse_legacy_json(json, MAPPING_KEY, mapper->arena, &document, err))
        return false;
    BsonElement rule;
    for (BsonWalk walk = bson_walk(document); bson_next(&walk, &rule);) {
        Text path = rule.type == BSON_TYPE_UTF8 ? bson_string(rule.value) : text_of("");
        if (!path.length || path.bytes[0] == '.' || text_ends_with(path, ".") ||
            text_find(path, text_of("..")))
            return error_set(err, ERROR_SCRIPT, NO_SPAN,
                             MAPPING_KEY " must give \"%s\" a key, or a path such as \"a.b\"",
                             rule.key.bytes);
        map_put(&mapper->rules, text_of(hive_name_text(rule.key, mapper->arena)),
                arena_string(mapper->arena, path), mapper->arena);
    }
    return true;
}

/* The rule "a.b": "x.y" also maps "a" to "x". NULL if there is none. */
static const char *mapped_path(const Mapper *mapper, const char *path) {
    const char *exact = map_get(&mapper->rules, text_of(path));
    for (size_t i = 0; !exact && i < mapper->rules.count; i++) {
        const MapEntry *rule = &mapper->rules.entries[i];
        if (!text_starts_with(rule->key, path) || rule->key.bytes[strlen(path)] != '.')
            continue;
        char *target = arena_string(mapper->arena, text_of(rule->value)), *cut = target;
        for (const char *dot = rule->key.bytes + strlen(path); dot && cut;
             dot = strchr(dot + 1, '.'))
            if ((cut = strrchr(target, '.')))
                *cut = '\0';
        exact = cut ? target : NULL;
    }
    return exact;
}

/* The OpenX SerDe's "mapping.NAME" holds at any depth. */
static const char *key_of(const Mapper *mapper, const char *path, const char *name) {
    const Map *properties = &mapper->table->serde_properties;
    const char *wanted = arena_printf(mapper->arena, "mapping.%s", name),
               *mapped = mapped_path(mapper, path);
    for (size_t i = 0; mapper->table->storage == STORAGE_JSON && i < properties->count; i++)
        if (text_is_word(properties->entries[i].key, wanted))
            return properties->entries[i].value;
    return !mapped ? name : strrchr(mapped, '.') ? strrchr(mapped, '.') + 1 : mapped;
}

static bool is_object_id(HiveColumns fields) {
    size_t digits = hive_columns_find(fields, "oid"),
           number = hive_columns_find(fields, "bsontype");
    return fields.count == 2 && digits + number == 1 &&
           fields.at[digits].type->kind == HIVE_STRING && fields.at[number].type->kind == HIVE_INT;
}

static Field stored_field(const Mapper *mapper, const HiveType *type, const char *path) {
    Arena *arena = mapper->arena;
    Field field = hive_type_field(type, arena);
    field.tuple_name = type->kind == HIVE_ARRAY     ? bson_element_mark
                       : is_object_id(type->fields) ? bson_object_id_mark
                                                    : bson_column_mark;
    if (!field.inner)
        return field;
    Schema *inner = schema_new(field.inner->count, arena);
    if (type->element)
        inner->fields[0] = stored_field(mapper, type->element, path);
    for (size_t i = 0; i < type->fields.count; i++) {
        const HiveColumn *member = &type->fields.at[i];
        const char *below = arena_printf(arena, "%s.%s", path, member->name);
        inner->fields[i] = field_named(stored_field(mapper, member->type, below),
                                       key_of(mapper, below, member->name));
    }
    field.inner = inner;
    return field;
}

/* Two columns may read one key, but they cannot both write it. */
static Node *add_child(Node *parent, Node child, bool *is_repeated, Arena *arena) {
    Node *known = map_get(&parent->by_key, text_of(child.key));
    bool is_document = known && !known->field;
    if (is_document && !child.field)
        return known;
    *is_repeated |= known != NULL;
    Node *added = arena_copy(arena, &child, sizeof child);
    ARENA_APPEND(arena, parent->children, parent->child_count, added);
    if (!is_document)
        map_put(&parent->by_key, text_of(child.key), added, arena);
    return added;
}

static bool add_column(const Mapper *mapper, DocumentForm *form, size_t index) {
    Arena *arena = mapper->arena;
    const HiveColumn *column = &form->columns.at[index];
    const char *path = mapped_path(mapper, column->name);
    Field field = stored_field(mapper, column->type, column->name);
    Node *parent = &form->root;
    bool is_repeated = false;
    for (const char *dot; path && (dot = strchr(path, '.')); path = dot + 1)
        parent = add_child(parent, (Node){arena_string(arena, text_between(path, dot))},
                           &is_repeated, arena);
    add_child(parent,
              (Node){key_of(mapper, column->name, column->name),
                     arena_copy(arena, &field, sizeof field), index},
              &is_repeated, arena);
    return !is_repeated;
}

static const Schema *schema_below(const Node *node, Arena *arena) {
    Schema *schema = schema_new(node->child_count, arena);
    for (size_t i = 0; i < node->child_count; i++) {
        const Node *child = node->children[i];
        schema->fields[i] = field_named(
            child->field ? *child->field
                         : (Field){.type = TYPE_TUPLE, .inner = schema_below(child, arena)},
            child->key);
    }
    return schema;
}

const DocumentForm *table_document_form(const Table *table, bool is_read, Arena *arena,
                                        Error *err) {
    Mapper mapper = {table, .arena = arena};
    if (!read_rules(&mapper, err))
        return NULL;
    DocumentForm *form = ARENA_NEW(arena, DocumentForm);
    for (size_t i = 0; i < table->columns.count; i++) {
        HiveColumn column = table->columns.at[i];
        column.type = table_stored_type(table, column.type, is_read, arena);
        ARENA_APPEND(arena, form->columns.at, form->columns.count, column);
        if (!add_column(&mapper, form, i) && (!is_read || table->storage == STORAGE_JSON)) {
            error_set(err, ERROR_SCRIPT, NO_SPAN,
                      "the column \"%s\" is mapped to a key that another column has", column.name);
            return NULL;
        }
    }
    form->schema = schema_below(&form->root, arena);
    return form;
}

const Schema *document_form_schema(const DocumentForm *form) {
    return form->schema;
}

static void unpack(const DocumentForm *form, const Node *node, const Expr *value,
                   const Expr **columns, Arena *arena) {
    if (node->field) {
        const HiveColumn *column = &form->columns.at[node->column];
        columns[node->column] = expr_with_field(
            arena, value, field_named(hive_type_field(column->type, arena), column->name));
    }
    for (size_t i = 0; i < node->child_count; i++)
        unpack(form, node->children[i], expr_field(arena, value, i), columns, arena);
}

ExprList document_form_unpack(const DocumentForm *form, Span span, Arena *arena) {
    const Expr **columns = ARENA_ARRAY(arena, const Expr *, form->columns.count);
    for (size_t i = 0; i < form->root.child_count; i++)
        unpack(form, form->root.children[i], expr_column(arena, span, i, form->schema->fields[i]),
               columns, arena);
    return expr_list_copy((ExprList){columns, form->columns.count}, arena);
}

static ExprList pack(const Node *node, ExprList columns, Span span, Arena *arena) {
    ExprList fields = {0};
    for (size_t i = 0; i < node->child_count; i++) {
        const Node *child = node->children[i];
        expr_list_add(&fields,
                      child->field ? columns.at[child->column]
                                   : expr_tuple(arena, span, pack(child, columns, span, arena)),
                      arena);
    }
    return fields;
}

ExprList document_form_pack(const DocumentForm *form, ExprList columns, Span span, Arena *arena) {
    return pack(&form->root, columns, span, arena);
}
