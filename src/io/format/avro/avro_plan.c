#include "base/utf8.h"
#include "data/cast.h"
#include "io/format/avro/avro_reading.h"

#include <unistr.h>

typedef struct Resolver {
    Arena *arena;
    bool prints_numbers; /* A merged schema makes text of what is a number only in some files. */
    Map records;         /* Plans by their two types and usage, which ends a cycle. */
} Resolver;

static Value default_of(const AvroType *type, Json json, Arena *arena);

/* In JSON, each character of such a string stands for a byte. */
static Value default_bytes(Text text, Arena *arena) {
    char *bytes = arena_alloc(arena, text.length);
    size_t length = 0;
    for (ucs4_t code; text.length; bytes[length++] = (char)code)
        text = text_from(text, (size_t)u8_mbtouc(&code, (const uint8_t *)text.bytes, text.length));
    return value_bytearray((Text){bytes, length});
}

static Value default_items(const AvroType *type, Json json, Arena *arena) {
    const AvroType *item_type = type->members->type;
    Value *items = NULL;
    size_t count = 0;
    Json key, member;
    for (JsonWalk walk = json_walk(json.text.bytes); json_next(&walk, &key, &member);) {
        Value item = default_of(item_type, member, arena);
        if (type->kind == AVRO_MAP)
            ARENA_APPEND(arena, items, count,
                         value_chararray(utf8_repair(json_text(key, arena), arena)));
        else if (avro_without_null(item_type)->kind != AVRO_RECORD)
            item = value_tuple(arena_copy(arena, &item, sizeof item), 1);
        ARENA_APPEND(arena, items, count, item);
    }
    return type->kind == AVRO_MAP ? value_map(items, count / 2) : value_bag(items, count);
}

/* Null if the JSON does not suit the type. */
static Value default_of(const AvroType *type, Json json, Arena *arena) {
    Value value = value_null();
    Field field = field_of_type(avro_pig_type(type->kind));
    if (type->kind == AVRO_UNION) {
        for (size_t i = 0; value_is_null(value) && i < type->member_count; i++)
            value = default_of(type->members[i].type, json, arena);
    } else if (type->kind == AVRO_RECORD && json.kind == JSON_OBJECT) {
        Value *fields = values_alloc(arena, type->member_count);
        for (size_t i = 0; i < type->member_count; i++)
            fields[i] =
                default_of(type->members[i].type, json_member(json, type->members[i].name), arena);
        value = value_tuple(fields, type->member_count);
    } else if (type_is_nested(field.type) || json.kind >= JSON_ARRAY) {
        if (type->kind == (json.kind == JSON_ARRAY ? AVRO_ARRAY : AVRO_MAP) &&
            json.kind >= JSON_ARRAY)
            value = default_items(type, json, arena);
    } else if (json.kind != JSON_NULL && type->kind != AVRO_NULL) {
        Text text = json_text(json, arena);
        value = field.type == TYPE_BYTEARRAY
                    ? default_bytes(text, arena)
                    : value_cast(value_bytearray(text), &field, &(Cast){arena});
    }
    return value;
}

static bool allows_null(const AvroType *type) {
    for (size_t i = 0; type->kind == AVRO_UNION && i < type->member_count; i++)
        if (type->members[i].type->kind == AVRO_NULL)
            return true;
    return type->kind == AVRO_NULL;
}

static bool can_become(const Resolver *resolver, AvroKind written, AvroKind wanted) {
    Type from = avro_pig_type(written), to = avro_pig_type(wanted);
    if (type_is_number(from))
        return type_is_number(to) ? from <= to : to == TYPE_CHARARRAY && resolver->prints_numbers;
    return wanted != AVRO_NULL && (from == to || (type_is_text(from) && type_is_text(to)));
}

/* The branch of the same kind and name, or else of that kind, or else one that it can become. */
static const AvroType *choose_branch(const Resolver *resolver, const AvroType *written,
                                     const AvroType *wanted) {
    const AvroType *best = wanted;
    int best_score = 0;
    for (size_t i = 0; wanted->kind == AVRO_UNION && i < wanted->member_count; i++) {
        const AvroType *branch = wanted->members[i].type;
        int score = branch->kind == written->kind
                        ? 2 + (strcmp(branch->name, written->name) == 0)
                        : can_become(resolver, written->kind, branch->kind);
        if (score > best_score) {
            best = branch;
            best_score = score;
        }
    }
    return best;
}

/* The index of the wanted field of that name or alias, or else the count of them. */
static size_t find_field(const AvroType *wanted, const char *name, size_t likely) {
    if (likely < wanted->member_count && strcmp(wanted->members[likely].name, name) == 0)
        return likely;
    size_t index = avro_find_member(wanted, text_of(name));
    for (size_t i = 0; index == wanted->member_count && i < wanted->member_count; i++) {
        Json aliases = json_member(wanted->members[i].json, "aliases"), key, alias;
        if (aliases.kind == JSON_ARRAY)
            for (JsonWalk walk = json_walk(aliases.text.bytes); json_next(&walk, &key, &alias);)
                index = text_is(alias.text, name) ? i : index;
    }
    return index;
}

static const AvroPlan *resolve(Resolver *resolver, const AvroType *written, const AvroType *wanted,
                               const Usage *usage, const char *name);

static AvroField *new_fields(AvroPlan *plan, size_t count, Arena *arena) {
    plan->field_count = count;
    return plan->fields = ARENA_ARRAY(arena, AvroField, count);
}

static AvroUsual usual_of(const AvroField *field) {
    const AvroType *type = field->written;
    const AvroPlan *plan = field->plan;
    AvroUsual usual = {AVRO_NULL, type->kind == AVRO_UNION && type->member_count == 2};
    if (usual.is_in_union) {
        size_t index = type->members->type->kind == AVRO_NULL;
        usual.branch = (char)(2 * index);
        type = type->members[index].type;
        plan = plan ? plan->fields[index].plan : NULL;
    }
    bool is_plain = type->kind == AVRO_INT || type->kind == AVRO_LONG ||
                    type->kind == AVRO_DOUBLE || type->kind == AVRO_STRING;
    if (is_plain && (!plan || (plan->kind == type->kind && !plan->converts_to)))
        usual.kind = type->kind;
    return usual;
}

static const AvroPlan *resolve_record(Resolver *resolver, AvroPlan *plan, const AvroType *written,
                                      const AvroType *wanted, const Usage *usage) {
    Arena *arena = resolver->arena;
    const void *identity[] = {written, wanted, usage};
    Text key = {(const char *)identity, sizeof identity};
    const AvroPlan *known = map_get(&resolver->records, key);
    if (known)
        return known;
    map_put(&resolver->records, key, plan, arena);

    Value *defaults = ARENA_ARRAY(arena, Value, wanted->member_count);
    bool *is_written = ARENA_ARRAY(arena, bool, wanted->member_count + 1);
    plan->values = defaults;
    plan->value_count = wanted->member_count;
    new_fields(plan, written->member_count, arena);
    for (size_t i = 0; i < written->member_count; i++) {
        const AvroMember *field = &written->members[i];
        size_t position = find_field(wanted, field->name, i);
        plan->fields[i] = (AvroField){field->type, NULL, position};
        is_written[position] = true;
        if (position == wanted->member_count)
            plan->dropped_name = field->name;
        else
            plan->fields[i].plan = resolve(resolver, field->type, wanted->members[position].type,
                                           usage_of_position(usage, position), field->name);
        plan->fields[i].usual = usual_of(&plan->fields[i]);
    }
    for (size_t i = 0; i < wanted->member_count; i++) {
        const AvroMember *field = &wanted->members[i];
        if (is_written[i] || !usage_of_position(usage, i))
            continue;
        plan->has_gaps = true;
        defaults[i] = default_of(field->type, json_member(field->json, "default"), arena);
        if (value_is_null(defaults[i]) && !wanted->is_merged && !allows_null(field->type)) {
            plan->kind = AVRO_KIND_COUNT;
            plan->mismatch =
                arena_printf(arena, "it lacks \"%s\", which has no default", field->name);
        }
    }
    return plan;
}

static void resolve_items(Resolver *resolver, AvroPlan *plan, const AvroType *written,
                          const AvroType *wanted, const Usage *usage, const char *name) {
    const AvroType *item = written->members->type, *row = avro_without_null(wanted->members->type);
    plan->holds_rows = written->kind == AVRO_ARRAY && row->kind == AVRO_RECORD;
    if (plan->holds_rows) {
        plan->values = ARENA_ARRAY(resolver->arena, Value, row->member_count);
        plan->value_count = row->member_count;
    } else {
        usage = written->kind == AVRO_MAP ? &usage_whole : usage_of_position(usage, 0);
    }
    *new_fields(plan, 1, resolver->arena) =
        (AvroField){item, resolve(resolver, item, wanted->members->type, usage, name)};
}

/* A symbol that the wanted enum lacks becomes that enum's default, if it has one. */
static void resolve_symbols(AvroPlan *plan, const AvroType *written, const AvroType *wanted,
                            Arena *arena) {
    Value *symbols = values_alloc(arena, written->member_count);
    Value fallback = wanted->kind == AVRO_ENUM
                         ? default_of(wanted, json_member(wanted->json, "default"), arena)
                         : value_null();
    for (size_t i = 0; i < written->member_count; i++) {
        Text symbol = text_of(written->members[i].name);
        bool is_kept =
            value_is_null(fallback) || avro_find_member(wanted, symbol) < wanted->member_count;
        symbols[i] = is_kept ? value_chararray(symbol) : fallback;
    }
    plan->values = symbols;
    plan->value_count = written->member_count;
}

/* NULL if nothing of the value is used. */
static const AvroPlan *resolve(Resolver *resolver, const AvroType *written, const AvroType *wanted,
                               const Usage *usage, const char *name) {
    Arena *arena = resolver->arena;
    if (!usage)
        return NULL;
    AvroPlan *plan = ARENA_NEW(arena, AvroPlan);
    *plan = (AvroPlan){.kind = written->kind, .size = written->size};
    if (written->kind == AVRO_UNION) {
        new_fields(plan, written->member_count, arena);
        for (size_t i = 0; i < written->member_count; i++)
            plan->fields[i].plan = resolve(resolver, written->members[i].type, wanted, usage, name);
        return plan;
    }
    if (written->kind == AVRO_NULL)
        return plan;
    /* A script may cast an untyped value, so that what it uses of it is by other names. */
    wanted = avro_without_null(wanted);
    usage = wanted->kind == AVRO_UNION ? &usage_whole : usage;
    wanted = choose_branch(resolver, written, wanted);
    if (wanted->kind == AVRO_UNION || !can_become(resolver, written->kind, wanted->kind)) {
        plan->kind = AVRO_KIND_COUNT;
        plan->mismatch =
            arena_printf(arena, "its \"%s\" is %s, not %s", name, written->name, wanted->name);
    } else if (written->kind == AVRO_RECORD) {
        return resolve_record(resolver, plan, written, wanted, usage);
    } else if (written->kind >= AVRO_ARRAY) {
        resolve_items(resolver, plan, written, wanted, usage, name);
    } else if (written->kind == AVRO_ENUM) {
        resolve_symbols(plan, written, wanted, arena);
    } else if (avro_pig_type(written->kind) != avro_pig_type(wanted->kind)) {
        plan->converts_to = avro_pig_type(wanted->kind);
    }
    return plan;
}

const AvroPlan *avro_plan_new(const AvroType *written, const AvroType *wanted, const Usage *usage,
                              bool prints_numbers, Arena *arena) {
    Resolver resolver = {arena, prints_numbers};
    if (avro_without_null(wanted)->kind == AVRO_RECORD)
        return resolve(&resolver, written, wanted, usage, written->name);
    AvroPlan *row = ARENA_NEW(arena, AvroPlan);
    *row = (AvroPlan){.kind = AVRO_RECORD, .values = null_column, .value_count = 1};
    *new_fields(row, 1, arena) = (AvroField){
        written, resolve(&resolver, written, wanted, usage_of_position(usage, 0), written->name)};
    return row;
}
