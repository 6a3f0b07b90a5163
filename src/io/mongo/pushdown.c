#include "io/mongo/pushdown.h"

#include "expr/evaluator.h"
#include "expr/function.h"
#include "io/mongo/date_parts.h"
#include "io/mongo/query_cost.h"
#include "io/mongo/stored_values.h"

enum {
    DEPTH_MAX = 30,  /* Well within the nesting that a server takes. */
    TERMS_MAX = 100, /* Of one AND. */
    BRANCHES_MAX = 64,
    QUERY_BYTES_MAX = 8 << 20,
    /* With no index, the server tries each range on each document. */
    RANGES_MAX = 8,
    INDEXED_RANGES_MAX = 5000,
};

/* A test of one field, or an AND or OR of clauses. NULL stands for one that lets everything pass.
 */
typedef struct Clause {
    FieldTest test; /* Has no path in an AND or OR. */
    bool is_or;
    struct Clause **parts;
    size_t part_count, term_count;
} Clause;

typedef struct Pushdown {
    Translator translator;
    Context context;        /* For the constants. Under EXPLAIN it has no scalars... */
    Connection *connection; /* ...and there are none of these. */
    const CollectionInfo *info;
    const char *common_obstacle; /* What keeps every filter back, or NULL. */
    bool awaits_scalar;
} Pushdown;

static Clause *keep_back(Pushdown *self, const char *obstacle) {
    self->translator.obstacle = obstacle;
    return NULL;
}

/* Tests of one field are merged, since the server would take its index bounds from only one. */
static void add_part(Clause *whole, Clause *part, Arena *arena) {
    if (!part->test.path && part->is_or == whole->is_or) {
        for (size_t i = 0; i < part->part_count; i++)
            add_part(whole, part->parts[i], arena);
        return;
    }
    if (!whole->is_or && whole->term_count++ >= TERMS_MAX)
        return;
    for (size_t i = 0; part->test.path && i < whole->part_count; i++) {
        FieldTest *known = &whole->parts[i]->test;
        if (!known->path || strcmp(known->path, part->test.path) != 0)
            continue;
        if (whole->is_or)
            selection_add(&known->values, &part->test.values, arena);
        else
            selection_intersect(&known->values, &part->test.values, arena);
        return;
    }
    ARENA_APPEND(arena, whole->parts, whole->part_count, part);
}

static Clause *simplest(Clause *clause) {
    return clause->part_count > 1 ? clause : clause->part_count ? clause->parts[0] : NULL;
}

static bool evaluate(Pushdown *self, const Expr *expr, Value *value) {
    if (expr->reads_input)
        return keep_back(self, "it compares fields with each other");
    if (expr->reads_scalar && !self->context.scalars) {
        self->awaits_scalar = true;
        *value = value_null();
        return true;
    }
    bool is_clean = expr_evaluate(expr, &self->context, self->translator.arena, value) &&
                    self->context.warnings.count == 0;
    warnings_free(&self->context.warnings);
    self->context.err.kind = ERROR_NONE;
    return is_clean || keep_back(self, "its constant cannot be computed");
}

/* The text that `operand` is the start of, as for a VARCHAR column; or else `operand` itself. */
static const Expr *whole_text(const Expr *operand) {
    bool is_shortened = operand->kind == EXPR_CALL && operand->callee->function->shortens_text &&
                        operand->field.type == TYPE_CHARARRAY &&
                        operand->args[0]->field.type == TYPE_CHARARRAY;
    return is_shortened ? whole_text(operand->args[0]) : operand;
}

static bool translate_starts(Pushdown *self, const Expr *whole, Items starts, FieldTest *test) {
    Translator *translator = &self->translator;
    if (!stored_values_among(translator, whole, (Items){0}, false, test))
        return false;
    for (size_t i = 0; i < starts.count; i++) {
        FieldTest one = {0};
        if (!stored_values_starting(translator, whole, value_text(starts.at[i]), &one))
            return false;
        selection_add(&test->values, &one.values, translator->arena);
    }
    return true;
}

static const char may_be_shortened[] = "the stored text may be longer than its column";

/* A text is no less than its start, so a lower bound holds for both. */
static bool translate_shortened(Pushdown *self, const Expr *whole, Comparison comparison,
                                Value constant, FieldTest *test) {
    if (comparison == COMPARE_EQUAL)
        return translate_starts(self, whole, (Items){&constant, 1}, test);
    return comparison & COMPARE_LESS
               ? keep_back(self, may_be_shortened) != NULL
               : stored_values_comparing(&self->translator, whole, comparison, constant, test);
}

static bool translate_list(Pushdown *self, const Expr *in, bool is_negated, FieldTest *test) {
    Items members = value_items(in->constant, self->translator.arena);
    const Expr *whole = whole_text(in->args[0]);
    if (whole == in->args[0])
        return stored_values_among(&self->translator, whole, members, is_negated, test);
    return is_negated ? keep_back(self, may_be_shortened) != NULL
                      : translate_starts(self, whole, members, test);
}

static bool translate_comparison(Pushdown *self, const Expr *expr, bool is_negated,
                                 FieldTest *test) {
    Comparison comparison = is_negated ? expr->op ^ (COMPARE_UNEQUAL | COMPARE_EQUAL) : expr->op;
    bool is_mirrored = !expr->args[0]->reads_input;
    if (is_mirrored && comparison != COMPARE_EQUAL && comparison != COMPARE_UNEQUAL)
        comparison ^= COMPARE_UNEQUAL;
    const Expr *operand = whole_text(expr->args[is_mirrored]);
    Value constant;
    if (!evaluate(self, expr->args[!is_mirrored], &constant))
        return false;
    if (!value_is_null(constant) && operand != expr->args[is_mirrored])
        return translate_shortened(self, operand, comparison, constant, test);
    if (!value_is_null(constant))
        return stored_values_comparing(&self->translator, operand, comparison, constant, test);
    if (operand->field.type == TYPE_BYTEARRAY)
        operand = expr_cast(self->translator.arena, operand, field_of_type(TYPE_CHARARRAY));
    bool ok = stored_values_among(&self->translator, operand, (Items){0}, false, test);
    test->values = (Selection){0}; /* No comparison with null holds. */
    return ok;
}

/* What every text that matches a Java pattern starts with. */
static Text prefix_of_pattern(Text pattern, Arena *arena) {
    if (!pattern.length || memchr(pattern.bytes, '|', pattern.length))
        return (Text){0};
    char *prefix = arena_alloc(arena, pattern.length);
    size_t length = 0, last_start = 0, at = pattern.bytes[0] == '^';
    for (; at < pattern.length; at++) {
        bool is_escape = pattern.bytes[at] == '\\' && at + 1 < pattern.length;
        char c = pattern.bytes[at + is_escape];
        if (is_escape ? is_word_char(c) || c & 0x80 : strchr("\\^$.?*+()[]{}", c) != NULL)
            break;
        at += is_escape;
        last_start = (c & 0xC0) == 0x80 ? last_start : length;
        prefix[length++] = c;
    }
    bool may_repeat_last = at < pattern.length && !strchr(".[$", pattern.bytes[at]);
    return (Text){prefix, may_repeat_last ? last_start : length};
}

static bool translate_prefix(Pushdown *self, const Expr *call, bool is_pattern, FieldTest *test) {
    Value text;
    if (!evaluate(self, call->args[1], &text))
        return false;
    Text prefix = value_is_null(text) ? text_of("any")
                  : is_pattern        ? prefix_of_pattern(value_text(text), self->translator.arena)
                                      : value_text(text);
    return stored_values_starting(&self->translator, whole_text(call->args[0]), prefix, test);
}

static bool translate_test(Pushdown *self, const Expr *expr, bool is_negated, FieldTest *test) {
    Translator *translator = &self->translator;
    const char *function = expr->kind == EXPR_CALL ? expr->callee->function->name : "";
    bool is_pattern = strcmp(function, "MATCHES") == 0;
    if (!expr->reads_input)
        return keep_back(self, "it reads no field");
    if (expr->kind == EXPR_COMPARE)
        return translate_comparison(self, expr, is_negated, test);
    if (expr->kind == EXPR_IN)
        return translate_list(self, expr, is_negated, test);
    if (expr->kind == EXPR_IS_NULL)
        return stored_values_null(translator, whole_text(expr->args[0]), is_negated, test);
    if (is_pattern || strcmp(function, "STARTSWITH") == 0)
        return is_negated ? keep_back(self, "it asks for text that does not match") != NULL
                          : translate_prefix(self, expr, is_pattern, test);
    return stored_values_comparing(translator, expr, COMPARE_EQUAL, value_boolean(!is_negated),
                                   test);
}

/* For the rows on which `expr` is true, or false if it `is_negated`; null is neither. */
static Clause *translate(Pushdown *self, const Expr *expr, bool is_negated, int depth) {
    Arena *arena = self->translator.arena;
    if (expr->kind == EXPR_NOT)
        return translate(self, expr->args[0], !is_negated, depth);
    Clause *clause = ARENA_NEW(arena, Clause);
    if (expr->kind != EXPR_AND && expr->kind != EXPR_OR)
        return translate_test(self, expr, is_negated, &clause->test) ? clause : NULL;
    if (depth == DEPTH_MAX)
        return keep_back(self, "it is nested too deeply");
    clause->is_or = (expr->kind == EXPR_OR) != is_negated;
    for (size_t i = 0; i < expr->arg_count; i++) {
        Clause *part = translate(self, expr->args[i], is_negated, depth + 1);
        if (part)
            add_part(clause, part, arena);
        else if (clause->is_or)
            return NULL;
    }
    return simplest(clause);
}

/* To find arrays, the server would go through the whole of an index. A time series skips whole
 * buckets only if it is asked for nothing but dates. */
static void fit_to_collection(Pushdown *self, FieldTest *test) {
    Selection *values = &test->values;
    if (self->info->may_have_collation)
        selection_ignore_string_order(values, self->translator.arena);
    if (strcmp(test->path, self->info->time_field) == 0)
        selection_remove_kinds(values, ~(Kinds)ANY_DATE);
    if (!(values->others & ANY_ARRAY) && !selection_exceeds(values, RANGES_MAX))
        return;
    IndexUse index = query_cost_of_field(self->connection, self->info, test->path);
    selection_remove_kinds(values, index.holds_no_arrays ? ANY_ARRAY : 0);
    selection_simplify(values, index.is_used ? INDEXED_RANGES_MAX : RANGES_MAX);
}

static bson_t *query_of(Pushdown *self, Clause *clause) {
    if (clause->test.path) {
        if (self->connection)
            fit_to_collection(self, &clause->test);
        return selection_query(&clause->test.values, clause->test.path);
    }
    bson_t *parts = bson_new();
    for (size_t i = 0; i < clause->part_count; i++)
        query_list_add(parts, query_of(self, clause->parts[i]));
    return query_junction(clause->is_or ? "$or" : "$and", parts);
}

/* The alternatives of a query that is an $or, and any other query itself. */
static size_t alternatives_of(Text query, Text **alternatives, Arena *arena) {
    BsonElement list = reply_element(query, "$or"), element;
    size_t count = 0;
    for (BsonWalk walk = list.type ? bson_walk(list.value) : (BsonWalk){0};
         bson_next(&walk, &element);)
        ARENA_APPEND(arena, *alternatives, count, element.value);
    if (!count)
        ARENA_APPEND(arena, *alternatives, count, query);
    return count;
}

/* A server takes the bounds of a compound index from only one $or, so the tests of its keys are
 * multiplied out. Without such an index, each branch would read the same documents again. */
static bson_t *query_of_all(Pushdown *self, Clause *all) {
    Arena *arena = self->translator.arena;
    const char *paths[TERMS_MAX];
    bool is_key[TERMS_MAX] = {0};
    for (size_t i = 0; i < all->part_count; i++)
        paths[i] = all->parts[i]->test.path;
    if (all->part_count < 2 || !self->connection ||
        catalog_best_index(self->connection, paths, all->part_count, is_key) < 2)
        return query_of(self, all);

    Text *choices[TERMS_MAX] = {0};
    size_t counts[TERMS_MAX], branch_count = 1, size = 0;
    for (size_t i = 0; i < all->part_count; i++) {
        Text part = command_keep(query_of(self, all->parts[i]), arena);
        counts[i] = alternatives_of(part, &choices[i], arena);
        if (!is_key[i] || branch_count * counts[i] > BRANCHES_MAX) {
            counts[i] = 1;
            choices[i][0] = part;
        }
        branch_count *= counts[i];
        size += part.length;
    }
    if (size * branch_count > QUERY_BYTES_MAX)
        return query_of(self, all);
    bson_t *branches = bson_new();
    for (size_t branch = 0; branch < branch_count; branch++) {
        bson_t *tests = bson_new();
        for (size_t i = 0, rest = branch; i < all->part_count; rest /= counts[i++])
            command_add(tests, "", choices[i][rest % counts[i]]);
        query_list_add(branches, query_junction("$and", tests));
    }
    return query_junction("$or", branches);
}

static void add_heading(Buffer *out, const Expr *filter) {
    buffer_printf(out, "line %zu: ", span_position(filter->span).line);
    expr_format(out, filter);
}

static void explain_filter(const Pushdown *self, const Expr *filter, bool is_sent, Buffer *out) {
    const char *obstacle = self->translator.obstacle;
    add_heading(out, filter);
    if (!is_sent) {
        buffer_printf(out, " runs only in mpig, because %s\n", obstacle);
        return;
    }
    buffer_add(out, self->awaits_scalar ? " is added to the query once its scalar is known"
                                        : " runs on the server");
    if (obstacle)
        buffer_printf(out, ", but for a part, because %s", obstacle);
    buffer_add(out, "; mpig checks it again, as the server cannot convert values as Pig does\n");
}

static Clause translate_all(Pushdown *self, ExprList filters, Buffer *explanation) {
    Clause all = {0};
    for (size_t i = 0; i < filters.count; i++) {
        self->translator.obstacle = self->common_obstacle;
        self->awaits_scalar = false;
        Clause *clause = self->common_obstacle ? NULL : translate(self, filters.at[i], false, 0);
        if (clause && !self->awaits_scalar)
            add_part(&all, clause, self->translator.arena);
        if (explanation)
            explain_filter(self, filters.at[i], clause != NULL, explanation);
    }
    return all;
}

static bson_t *push_down(Pushdown self, ExprList filters, Buffer *explanation) {
    Arena arena = {0};
    self.translator.arena = &arena;
    Clause all = translate_all(&self, filters, explanation);
    bson_t *query = all.part_count ? query_of_all(&self, &all) : NULL;
    arena_free(&arena);
    if (!query || query->len <= QUERY_BYTES_MAX)
        return query;
    bson_destroy(query);
    return NULL;
}

bson_t *pushdown_query(const BsonMapping *mapping, ExprList filters, Connection *connection,
                       const CollectionInfo *info, const Context *context) {
    Context own = {context->env, context->scalars, context->cancelled};
    return push_down((Pushdown){{mapping}, own, connection, info}, filters, NULL);
}

size_t pushdown_parts(const BsonMapping *mapping, ExprList filters, Connection *connection,
                      const CollectionInfo *info, const Context *context, size_t most, Text *parts,
                      Arena *arena) {
    Pushdown self = {
        {mapping}, {context->env, context->scalars, context->cancelled}, connection, info};
    self.translator.arena = arena;
    Clause all = translate_all(&self, filters, NULL);
    FieldTest *test = all.part_count == 1 ? &all.parts[0]->test : NULL;
    if (!test || !test->path || !test->values.ranges[DATES].count)
        return 0;
    fit_to_collection(&self, test);
    return date_parts_cut(connection, test, most, parts, arena);
}

bson_t *pushdown_explain(const BsonMapping *mapping, ExprList filters, const char *obstacle,
                         const Environment *env, Buffer *out) {
    atomic_bool never = false;
    return push_down((Pushdown){{mapping}, {env, .cancelled = &never}, .common_obstacle = obstacle},
                     filters, out);
}
