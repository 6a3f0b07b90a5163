#include "shell/repl/reach.h"

/* A relation or a bag that the statement reads. */
typedef struct Input {
    const char *name;
    const Schema *schema; /* May be NULL. */
    const PlanNode *node; /* Where its rows come from. */
} Input;

typedef struct Inputs {
    Input *at;
    size_t count;
} Inputs;

typedef struct Reach {
    const Binder *binder;
    Lookups *lookups;
    Arena *arena;
    Inputs read;   /* By the statement in hand, which may be inside a block. */
    Inputs nested; /* The aliases that the block has made. */
    Input outer;   /* The rows of the FOREACH, once its block or its GENERATE is reached. */
    bool is_grouped;
    Map paths;
} Reach;

bool reach_takes_input(Token token) {
    static const char *const keywords[] = {"FILTER",   "FOREACH", "GROUP",  "COGROUP",  "CUBE",
                                           "JOIN",     "CROSS",   "UNION",  "ONSCHEMA", "ORDER",
                                           "DISTINCT", "RANK",    "LIMIT",  "SPLIT",    "SAMPLE",
                                           "STREAM",   "STORE",   "ASSERT", NULL};
    return token_is_any(token, keywords);
}

static Input find_input(const Reach *reach, Token token) {
    const char *name = arena_string(reach->arena, token_text(token));
    size_t index;
    for (size_t i = reach->nested.count; i-- > 0;)
        if (strcmp(reach->nested.at[i].name, name) == 0)
            return reach->nested.at[i];
    if (reach->outer.schema && schema_find(reach->outer.schema, name, &index) == SCHEMA_FOUND)
        return (Input){name, reach->outer.schema->fields[index].inner, reach->outer.node};
    const Relation *relation = token_is(token, "@")
                                   ? reach->binder->previous
                                   : map_get(&reach->binder->aliases, text_of(name));
    return relation ? (Input){name, relation->schema, relation->node} : (Input){0};
}

/* What FOREACH is given, which may be an operator in parentheses. */
static Input combine(const Reach *reach) {
    Field *fields = NULL;
    size_t count = 0;
    if (reach->is_grouped)
        ARENA_APPEND(reach->arena, fields, count, (Field){"group", TYPE_BYTEARRAY});
    for (const Input *input = reach->read.at; input < reach->read.at + reach->read.count; input++) {
        if (reach->is_grouped)
            ARENA_APPEND(reach->arena, fields, count,
                         (Field){input->name, TYPE_BAG, input->schema});
        for (size_t i = 0; !reach->is_grouped && input->schema && i < input->schema->count; i++)
            ARENA_APPEND(reach->arena, fields, count, input->schema->fields[i]);
    }
    return (Input){NULL, schema_of(fields, count, reach->arena), reach->read.at->node};
}

static void follow(Reach *reach, const Token *tokens, size_t count) {
    const char *target = NULL;
    bool has_several = false;
    for (size_t i = 1; i < count; i++) {
        Token token = tokens[i], before = tokens[i - 1];
        has_several |= token_is(before, "JOIN") || token_is(before, "COGROUP") ||
                       token_is(before, "GROUP") || token_is(before, "CROSS");
        bool is_input = reach_takes_input(before) || (has_several && token_is(before, ","));
        Input input = is_input ? find_input(reach, token) : (Input){0};
        if (input.name) {
            ARENA_APPEND(reach->arena, reach->read.at, reach->read.count, input);
            reach->is_grouped |= token_is(before, "GROUP") || token_is(before, "COGROUP");
        } else if (token_is(token, "=")) {
            target = arena_string(reach->arena, token_text(before));
        } else if ((token_is(token, "{") || token_is(token, "GENERATE")) && !reach->outer.schema &&
                   reach->read.count) {
            reach->outer = combine(reach);
            reach->read = (Inputs){0};
            has_several = false;
            target = NULL;
        } else if (token_is(token, ";") && target) {
            Input made = reach->read.count ? reach->read.at[0] : (Input){0};
            made.name = target;
            ARENA_APPEND(reach->arena, reach->nested.at, reach->nested.count, made);
            reach->read = (Inputs){0};
            has_several = false;
        }
    }
}

static const char *add_path(Reach *reach, const char *prefix, const char *name, Type type) {
    const char *path = arena_printf(reach->arena, "%s%s", prefix, name);
    map_put(&reach->paths, text_of(path), arena_copy(reach->arena, &type, sizeof type),
            reach->arena);
    return arena_printf(reach->arena, "%s" KEY_SEPARATOR, path);
}

/* Of every collection that the node's documents could have come from. */
static void add_keys(Reach *reach, const char *prefix, const PlanNode *node, Map *visited) {
    if (!node || map_get_by_address(visited, node))
        return;
    map_put_by_address(visited, node, node, reach->arena);
    for (size_t i = 0; i < node->input_count; i++)
        add_keys(reach, prefix, node->inputs[i].node, visited);
    const Schema *loaded = node->kind == PLAN_LOAD ? node->loader->schema : NULL;
    if (!loaded || !loaded->count || !field_is_document(loaded->fields))
        return;
    const Map *keys = lookups_keys(reach->lookups, node->loader);
    for (size_t i = 0; i < keys->count; i++)
        add_path(reach, prefix, keys->entries[i].key.bytes, TYPE_BYTEARRAY);
}

static void add_fields(Reach *reach, const char *prefix, Input input);

/* A whole document's keys are also fields beside it: "a::x" is the "x" of "a::document". */
static void add_field(Reach *reach, const char *prefix, const char *name, const Field *field,
                      const PlanNode *node) {
    const char *inside = add_path(reach, prefix, name, field->type);
    if (field_is_document(field)) {
        int qualifier = (int)(strlen(name) - strlen(DOCUMENT_FIELD));
        add_keys(reach, inside, node, &(Map){0});
        add_keys(reach, arena_printf(reach->arena, "%s%.*s", prefix, qualifier, name), node,
                 &(Map){0});
    } else if (field->type != TYPE_MAP) {
        add_fields(reach, inside, (Input){name, field->inner, node});
    }
}

static void add_fields(Reach *reach, const char *prefix, Input input) {
    for (size_t i = 0; input.schema && i < input.schema->count; i++) {
        const Field *field = &input.schema->fields[i];
        if (!field->name)
            continue;
        const char *colons = strstr(field->name, "::"), *last = strrchr(field->name, ':');
        const Relation *origin =
            colons ? map_get(&reach->binder->aliases, text_between(field->name, colons)) : NULL;
        const PlanNode *node = origin ? origin->node : input.node;
        add_field(reach, prefix, field->name, field, node);
        size_t index;
        if (last && schema_find(input.schema, last + 1, &index) == SCHEMA_FOUND && index == i)
            add_field(reach, prefix, last + 1, field, node);
    }
}

Map reach_paths(const Token *tokens, size_t count, const Binder *binder, Lookups *lookups,
                Arena *arena) {
    Reach reach = {binder, lookups, arena};
    follow(&reach, tokens, count);
    if (reach.read.count) {
        add_fields(&reach, "", reach.read.at[reach.read.count - 1]);
        return reach.paths;
    }
    add_fields(&reach, "", reach.outer);
    for (const Input *alias = reach.nested.at; alias < reach.nested.at + reach.nested.count;
         alias++)
        add_fields(&reach, add_path(&reach, "", alias->name, TYPE_BAG), *alias);
    return reach.paths;
}
