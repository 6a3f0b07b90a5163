#include "io/mongo/update_template.h"

#include "data/cast.h"
#include "io/format/bson/bson_writer.h"

/* What a server takes the value at some point of a template for. */
typedef enum Role {
    AS_DATA,       /* A value, whatever it holds. */
    AS_CODE,       /* Instructions, all the way down. */
    AS_QUERY,      /* Fields with their conditions, or operators. */
    AS_CLAUSES,    /* An array of queries. */
    AS_CONDITION,  /* A value to equal, a pattern, or operators. */
    AS_CHOICES,    /* The array of $in, $nin or $all... */
    AS_CHOICE,     /* ...and one of its elements. */
    AS_EXPRESSION, /* Under $expr. */
    AS_CHANGE,     /* Update operators. */
    AS_FIELDS,     /* The paths that an operator changes, each with a value. */
    AS_PUSHES,     /* The same for $push, and so on... */
    AS_PUSHED,     /* ...where that is a value or modifiers. */
    AS_ARRAY,      /* Values. */
    AS_PULLS,
    AS_PULLED, /* A condition or a query. */
    AS_BITS,
    AS_BIT_OPERATIONS,
} Role;

/* The way from a row to a value: a column, and then a member of each tuple, or bag's last tuple. */
typedef struct Step {
    size_t index;
    const struct Step *next;
} Step;

typedef struct Node {
    BsonElement element; /* As the template has it. */
    Role role;
    struct Node *members;
    size_t member_count;

    Text name;        /* Of the field that it stands for. Empty if it stands for none. */
    const Step *path; /* NULL if that is to be looked up in the row's maps. */
    const BsonShape *shape;
    Cause null_key; /* Has no subject unless a null here would match documents that lack a field. */
} Node;

struct UpdateTemplate {
    TemplateSpec spec;
    const Schema *schema;
    const BsonShape *shapes;
    Cause *failed_casts; /* By column. */
    Node query, change;
};

static bool is_listed(Text key, const char *list) {
    for (const char *at = list; *at; at += strspn(at, " ")) {
        Text word = {at, strcspn(at, " ")};
        if (text_equal(word, key))
            return true;
        at = text_end(word);
    }
    return false;
}

static Role role_of_operand(Text key) {
    if (is_listed(key, "$eq $ne $gt $gte $lt $lte $exists $size $mod $type $comment $search "
                       "$bitsAllSet $bitsAnySet $bitsAllClear $bitsAnyClear $geometry $box $center "
                       "$centerSphere $polygon $minDistance $maxDistance $ref $id $db"))
        return AS_DATA;
    return is_listed(key, "$in $nin $all")   ? AS_CHOICES
           : is_listed(key, "$and $or $nor") ? AS_CLAUSES
           : text_is(key, "$expr")           ? AS_EXPRESSION
           : text_is(key, "$jsonSchema")     ? AS_CODE
                                             : AS_QUERY;
}

static Role role_of_member(Role parent, Text key) {
    bool is_operator = text_starts_with(key, "$");
    switch (parent) {
    case AS_CODE:
        return AS_CODE;
    case AS_QUERY:
    case AS_PULLED:
        return is_operator ? role_of_operand(key) : AS_CONDITION;
    case AS_CONDITION:
    case AS_CHOICE:
        return is_operator ? role_of_operand(key) : AS_DATA;
    case AS_CLAUSES:
        return AS_QUERY;
    case AS_CHOICES:
        return AS_CHOICE;
    case AS_EXPRESSION:
        return text_is(key, "$literal") ? AS_DATA : text_is(key, "body") ? AS_CODE : AS_EXPRESSION;
    case AS_CHANGE:
        return is_listed(key, "$push $addToSet")        ? AS_PUSHES
               : is_listed(key, "$rename $currentDate") ? AS_CODE
               : text_is(key, "$pull")                  ? AS_PULLS
               : text_is(key, "$bit")                   ? AS_BITS
                                                        : AS_FIELDS;
    case AS_PUSHES:
        return AS_PUSHED;
    case AS_PUSHED:
        return text_is(key, "$each") ? AS_ARRAY : text_is(key, "$sort") ? AS_CODE : AS_DATA;
    case AS_PULLS:
        return AS_PULLED;
    case AS_BITS:
        return AS_BIT_OPERATIONS;
    default:
        return AS_DATA;
    }
}

static bool can_hold_data(Role role) {
    return role != AS_CODE && role != AS_QUERY && role != AS_CLAUSES && role != AS_PUSHES &&
           role != AS_PULLS && role != AS_BITS && role != AS_BIT_OPERATIONS;
}

/* A level's own fields come before their members. */
static const Step *find_field(Node *node, const Schema *schema, const BsonShape *shapes,
                              Arena *arena) {
    Step step = {0};
    bool is_found = schema_find(schema, node->name.bytes, &step.index) == SCHEMA_FOUND;
    for (size_t i = 0; !is_found && i < schema->count; i++)
        if ((is_found = text_equal(shapes[i].key, node->name)))
            step.index = i;
    if (is_found)
        node->shape = &shapes[step.index];
    for (size_t i = schema->count; !is_found && i-- > 0;) {
        const Field *field = &schema->fields[i];
        if (field->inner && field->type != TYPE_MAP)
            step = (Step){i, find_field(node, field->inner, shapes[i].members, arena)};
        is_found = step.next != NULL;
    }
    return is_found ? arena_copy(arena, &step, sizeof step) : NULL;
}

static bool may_hold_map(const Field *field) {
    return field->type == TYPE_MAP || field->type == TYPE_BYTEARRAY;
}

Cause update_null_key(Text name, Span span, Arena *arena) {
    return (Cause){span, arena_printf(arena, "the key \"%.*s\"", TEXT_ARGS(name)), "is null",
                   "matched documents that lack it"};
}

static bool refuse_place(const char *name, Error *err) {
    error_set(err, ERROR_SCRIPT, NO_SPAN, "\"$%s\" stands where data would act as operators", name);
    return error_hint(err, "write the operators in the template, and fill in only values");
}

static bool bind_name(const UpdateTemplate *self, Node *node, Arena *arena, Error *err) {
    if (!can_hold_data(node->role))
        return refuse_place(node->name.bytes, err);
    node->shape = &bson_shapeless;
    size_t column;
    SchemaMatch match = schema_find(self->schema, node->name.bytes, &column);
    if (match != SCHEMA_AMBIGUOUS) {
        if ((node->path = find_field(node, self->schema, self->shapes, arena)))
            return true;
        for (size_t i = 0; i < self->schema->count; i++)
            if (may_hold_map(&self->schema->fields[i]))
                return true;
    }
    return schema_resolve(self->schema, node->name.bytes, NO_SPAN, &column, err);
}

/* Servers no longer have {$pushAll: {a: x}}, which means {$push: {a: {$each: x}}}. */
static BsonElement modernise(const BsonElement *push_all, Arena *arena) {
    Buffer pushes = {0};
    size_t start = bson_begin_document(&pushes);
    BsonElement field;
    for (BsonWalk walk = bson_walk(push_all->value); bson_next(&walk, &field);) {
        size_t modifiers = bson_begin_nested(&pushes, BSON_TYPE_DOCUMENT, field.key);
        bson_add_element(&pushes, &(BsonElement){field.type, text_of("$each"), field.value});
        bson_end_document(&pushes, modifiers);
    }
    bson_end_document(&pushes, start);
    size_t length = pushes.length;
    return (BsonElement){
        BSON_TYPE_DOCUMENT, text_of("$push"), {buffer_finish(&pushes, arena), length}};
}

static bool compile(const UpdateTemplate *self, Node *node, Arena *arena, Error *err) {
    const BsonElement *element = &node->element;
    Text string = element->type == BSON_TYPE_UTF8 ? bson_string(element->value) : text_of("");
    if (string.length > 1 && string.bytes[0] == '$' && string.bytes[1] != '$') {
        node->name = text_from(string, 1);
        if (node->role == AS_CONDITION || text_is(element->key, "$eq"))
            node->null_key = update_null_key(node->name, self->spec.span, arena);
        return bind_name(self, node, arena, err);
    }
    if (element->type == BSON_TYPE_REGEX && element->value.bytes[0] == '$' &&
        is_word_char(element->value.bytes[1]))
        return refuse_place(element->value.bytes + 1, err); /* From {$regex: "$name"}. */
    if (!bson_is_nested(element->type))
        return true;
    BsonElement member;
    for (BsonWalk walk = bson_walk(element->value); bson_next(&walk, &member);) {
        if (node->role == AS_CHANGE && text_is(member.key, "$pushAll") &&
            member.type == BSON_TYPE_DOCUMENT)
            member = modernise(&member, arena);
        bool is_plain_array = element->type == BSON_TYPE_ARRAY && node->role == AS_PULLED;
        Node child = {member, is_plain_array ? AS_DATA : role_of_member(node->role, member.key)};
        if (!compile(self, &child, arena, err))
            return false;
        ARENA_APPEND(arena, node->members, node->member_count, child);
    }
    return true;
}

static bool check_conflicts(Text change, Arena *arena, Error *err) {
    Map paths = {0};
    BsonElement action, field;
    for (BsonWalk actions = bson_walk(change); bson_next(&actions, &action);) {
        if (action.type != BSON_TYPE_DOCUMENT)
            continue;
        for (BsonWalk fields = bson_walk(action.value); bson_next(&fields, &field);) {
            if (map_get(&paths, field.key))
                return error_set(err, ERROR_SCRIPT, NO_SPAN, "the update changes \"%s\" twice",
                                 field.key.bytes);
            map_put(&paths, field.key, field.key.bytes, arena);
        }
    }
    return true;
}

static bool check_change(const TemplateSpec *spec, Arena *arena, Error *err) {
    size_t operators = 0, fields = 0;
    BsonElement member;
    for (BsonWalk walk = bson_walk(spec->change); bson_next(&walk, &member);)
        ++*(text_starts_with(member.key, "$") ? &operators : &fields);
    if (spec->is_replacement)
        return !operators || error_set(err, ERROR_SCRIPT, NO_SPAN,
                                       "with {replace: true}, the update cannot hold operators");
    if (operators && !fields)
        return check_conflicts(spec->change, arena, err);
    error_set(err, ERROR_SCRIPT, NO_SPAN, "the update must be made of operators, such as $set");
    return error_hint(err, "the option {replace: true} replaces whole documents");
}

static bool prepare_casts(UpdateTemplate *self, Arena *arena, Error *err) {
    const Schema *given = self->spec.given, *declared = self->spec.declared;
    if (given && declared->count > given->count) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the schema has %zu fields, and the rows only %zu",
                  declared->count, given->count);
        return schema_hint(given, err);
    }
    self->failed_casts = ARENA_ARRAY(arena, Cause, declared->count);
    for (size_t i = 0; i < declared->count; i++)
        self->failed_casts[i] = (Cause){
            self->spec.span, arena_printf(arena, "\"%.*s\"", TEXT_ARGS(self->shapes[i].key)),
            cast_problem(declared->fields[i].type)};
    return true;
}

/* A field that is declared with no type is only renamed, and so keeps its members' names. */
static const Schema *schema_of_rows(const TemplateSpec *spec, Arena *arena) {
    if (!spec->declared)
        return spec->given;
    Schema *schema = schema_copy(spec->declared, arena);
    for (size_t i = 0; i < schema->count; i++)
        if (schema->fields[i].type == TYPE_BYTEARRAY)
            schema->fields[i] = field_named(schema_field(spec->given, i), schema->fields[i].name);
    return schema;
}

const UpdateTemplate *update_template_new(const TemplateSpec *spec, Arena *arena, Error *err) {
    UpdateTemplate *self = ARENA_NEW(arena, UpdateTemplate);
    *self = (UpdateTemplate){*spec, schema_of_rows(spec, arena)};
    if (!self->schema) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the rows have no schema, so no field has a name");
        error_hint(err, "name the fields with AS, or in the third argument");
        return NULL;
    }
    self->shapes = bson_shapes_of(self->schema, spec->unwrapped, arena);
    self->query = (Node){{BSON_TYPE_DOCUMENT, text_of("q"), spec->query}, AS_QUERY};
    self->change = (Node){{BSON_TYPE_DOCUMENT, text_of("u"), spec->change},
                          spec->is_replacement ? AS_DATA : AS_CHANGE};
    bool ok = check_change(spec, arena, err) &&
              (!spec->declared || prepare_casts(self, arena, err)) &&
              compile(self, &self->query, arena, err) && compile(self, &self->change, arena, err);
    return ok ? self : NULL;
}

typedef struct Filling {
    const UpdateTemplate *template;
    const Batch *batch;
    size_t row;
    Value *fields;
    BsonWriter writer;
    Buffer scratch;
    Context *context;
} Filling;

static bool read_fields(Filling *self) {
    const UpdateTemplate *template = self->template;
    const Schema *declared = template->spec.declared;
    Arena *arena = &self->writer.arena;
    self->fields = values_alloc(arena, template->schema->count);
    for (size_t i = 0; i < template->schema->count; i++) {
        Value value = template->spec.given
                          ? self->batch->columns[i][self->row]
                          : tuple_field(self->batch->columns[0][self->row], i, arena);
        Cast cast = {arena, &self->scratch, self->context->env->zone};
        self->fields[i] = declared ? value_cast(value, &declared->fields[i], &cast) : value;
        if (cast.lost_value &&
            !context_warn(self->context, &template->failed_casts[i], value, self->batch, self->row))
            return false;
    }
    return true;
}

/* An untyped field might have been a map. If none is or could be, the name is a mistake. */
static bool look_up_in_maps(Filling *self, Text name, Value *value) {
    const Schema *schema = self->template->schema;
    bool has_map = false;
    *value = value_null();
    for (size_t i = schema->count; value_is_null(*value) && i-- > 0;) {
        Value field = self->fields[i];
        if (may_hold_map(&schema->fields[i]) && (field.type == TYPE_MAP || value_is_null(field))) {
            has_map = true;
            *value = map_lookup(field, name, &self->writer.arena);
        }
    }
    return has_map || schema_resolve(schema, name.bytes, NO_SPAN, &(size_t){0}, self->writer.err);
}

static Value follow(Filling *self, const Step *step) {
    Arena *arena = &self->writer.arena;
    Value value = self->fields[step->index];
    while ((step = step->next)) {
        if (value.type == TYPE_BAG) {
            Items tuples = value_items(value, arena);
            value = tuples.count ? tuples.at[tuples.count - 1] : value_null();
        }
        value = tuple_field(value, step->index, arena);
    }
    return value;
}

static bool acts_as_condition(const BsonElement *element) {
    return element->type == BSON_TYPE_REGEX ||
           (element->type == BSON_TYPE_DOCUMENT && bson_first_operator(element->value).length);
}

/* What is wrong with a value in a place where nothing can wrap it, or NULL. */
static const char *find_problem(Role role, const BsonElement *element) {
    static const char acts[] = "holds a pattern or an operator, which a list cannot take as data";
    if (role == AS_CHOICE)
        return acts_as_condition(element) ? acts : NULL;
    if (role != AS_FIELDS && role != AS_CHOICES && role != AS_ARRAY)
        return NULL;
    if (element->type != (role == AS_FIELDS ? BSON_TYPE_DOCUMENT : BSON_TYPE_ARRAY))
        return role == AS_FIELDS ? "is not a map or a tuple" : "is not a bag or an array";
    BsonElement member;
    for (BsonWalk walk = bson_walk(element->value); bson_next(&walk, &member);) {
        if (role == AS_CHOICES && acts_as_condition(&member))
            return acts;
        if (role == AS_FIELDS && !update_is_plain_key(member.key))
            return "has a key that would act as a path";
    }
    return NULL;
}

/* Others are left bare in a query, where a server takes its quickest path for a bare "_id". */
static bool needs_eq(Value value) {
    return type_is_nested(value.type) || value.bson_type == BSON_TYPE_REGEX;
}

static bool write_wrapped(Filling *self, const Node *node, const char *wrapper, Value value) {
    Buffer *out = self->writer.out;
    size_t outer = bson_begin_nested(out, BSON_TYPE_DOCUMENT, node->element.key);
    bool is_list = node->role == AS_PUSHED;
    size_t list = is_list ? bson_begin_nested(out, BSON_TYPE_ARRAY, text_of(wrapper)) : 0;
    bool ok =
        bson_write_element(&self->writer, text_of(is_list ? "0" : wrapper), value, node->shape);
    if (is_list)
        bson_end_document(out, list);
    bson_end_document(out, outer);
    return ok;
}

static bool write_field(Filling *self, const Node *node) {
    Value value = node->path ? follow(self, node->path) : value_null();
    if (!node->path && !look_up_in_maps(self, node->name, &value))
        return false;
    if (value_is_null(value) && node->null_key.subject) {
        value = value_null(); /* A query cannot hold "undefined". */
        if (!context_warn(self->context, &node->null_key, value, self->batch, self->row))
            return false;
    }
    if ((node->role == AS_CONDITION || node->role == AS_PULLED) && needs_eq(value))
        return write_wrapped(self, node, "$eq", value);
    if (node->role == AS_PUSHED || node->role == AS_EXPRESSION)
        return write_wrapped(self, node, node->role == AS_PUSHED ? "$each" : "$literal", value);

    Buffer *out = self->writer.out;
    size_t start = out->length;
    if (!bson_write_element(&self->writer, node->element.key, value, node->shape))
        return false;
    BsonElement written = {(uint8_t)out->bytes[start], node->element.key,
                           text_from(buffer_text(out), start + node->element.key.length + 2)};
    const char *problem = find_problem(node->role, &written);
    return !problem || error_set(self->writer.err, ERROR_DATA, NO_SPAN, "\"$%s\" %s",
                                 node->name.bytes, problem);
}

static bool write_node(Filling *self, const Node *node) {
    Buffer *out = self->writer.out;
    if (node->name.length)
        return write_field(self, node);
    if (!node->member_count) {
        bson_add_element(out, &node->element);
        return true;
    }
    size_t start = bson_begin_nested(out, node->element.type, node->element.key);
    for (size_t i = 0; i < node->member_count; i++)
        if (!write_node(self, &node->members[i]))
            return false;
    bson_end_document(out, start);
    return true;
}

static bool write_record(Filling *self) {
    Buffer *out = self->writer.out;
    arena_reset(&self->writer.arena);
    size_t start = bson_begin_document(out);
    if (!read_fields(self) || !write_node(self, &self->template->query) ||
        !write_node(self, &self->template->change))
        return false;
    bson_end_document(out, start);
    return bson_check_limits(text_from(buffer_text(out), start), self->writer.err);
}

bool update_template_fill(const UpdateTemplate *template, const Batch *batch, Buffer *out,
                          Context *context) {
    Filling self = {template, batch, .writer = {out, &context->err}, .context = context};
    while (self.row < batch->count && write_record(&self))
        self.row++;
    arena_free(&self.writer.arena);
    buffer_free(&self.scratch);
    return self.row == batch->count || context_blame_row(context, batch, self.row);
}
