/* relation.c: the relational operators, at the top of a script and in nested blocks. */
#include "parser/grammar.h"

#include "base/suggest.h"
#include "data/number.h"
#include "data/schema_parser.h"

static AstRelation *relation_new(Parser *parser, AstRelationKind kind, Span first) {
    AstRelation *relation = ARENA_NEW(parser->arena, AstRelation);
    relation->kind = kind;
    relation->span = first;
    return relation;
}

AstRelation *ast_previous_relation(Parser *parser, Span span) {
    AstRelation *relation = relation_new(parser, AST_ALIAS, span);
    relation->alias = (AstName){.text = "@", .span = span};
    return relation;
}

/* relation = alias | "@" | "(" (operation | relation) ")" */
const AstRelation *parse_relation(Parser *parser) {
    Token first = parser->token;
    if (parser_accept(parser, "@"))
        return ast_previous_relation(parser, first.span);
    if (parser_accept(parser, "(")) {
        parser_enter(parser);
        const AstRelation *inner = parse_inline_or_alias(parser);
        parser_leave(parser);
        parser_close(parser, first);
        return inner;
    }
    AstRelation *relation = relation_new(parser, AST_ALIAS, first.span);
    if (token_is(first, "BY") || token_is(first, "GENERATE") || token_is(first, "INTO"))
        parser_expected(parser, "an alias");
    relation->alias = parse_word(parser, "an alias");
    macro_mask_relation(parser, &relation->alias);
    return relation;
}

const AstRelation *parse_inline_or_alias(Parser *parser) {
    Token next = token_after(parser->token);
    if (parser->token.kind != TOKEN_WORD || next.kind == TOKEN_END || token_is(next, ";") ||
        token_is(next, ")"))
        return parse_relation(parser);
    const AstRelation *operation = parse_operation(parser);
    if (operation)
        return operation;
    if (tokens_are_on_one_line(parser->token, next))
        parser_expected(parser, "an operator, such as LOAD or FOREACH");
    return parse_relation(parser);
}

/* input = relation, or in a nested block: column projection* | operand */
static AstInput *parse_input(Parser *parser, AstRelation *relation) {
    AstInput input = {0};
    if (!parser->nested_aliases)
        input.relation = parse_relation(parser);
    else if (token_is(parser->token, "("))
        input.bag = parse_operand(parser);
    else
        input.bag = parse_projections(parser, parse_column(parser));
    ARENA_APPEND(parser->arena, relation->inputs, relation->input_count, input);
    return &relation->inputs[relation->input_count - 1];
}

/* inputs = input ("," input)* */
static void parse_inputs(Parser *parser, AstRelation *relation) {
    do
        parse_input(parser, relation);
    while (parser_accept(parser, ","));
}

static void add_item(Parser *parser, AstItems *items, AstItem item) {
    ARENA_APPEND(parser->arena, items->at, items->count, item);
}

/* function = function_name ("(" (string ("," string)*)? ")")? */
AstFunction parse_function(Parser *parser) {
    AstFunction function = {.span = parser->token.span};
    function.name = parse_function_name(parser);
    function.span = parser_span_from(parser, function.span);
    Token opener = parser->token;
    if (!parser_accept(parser, "(") || parser_accept(parser, ")"))
        return function;
    do {
        const char *option = parser->token.kind == TOKEN_LONG_STRING
                                 ? parse_quoted(parser)
                                 : parse_string(parser, "an argument", NULL);
        ARENA_APPEND(parser->arena, function.options, function.option_count, option);
    } while (parser_accept(parser, ","));
    Token last = parser->previous;
    if (last.kind == TOKEN_LONG_STRING && !token_is(parser->token, ")"))
        parser_fail(parser, last.span, "this string is not closed on its line");
    parser_close(parser, opener);
    return function;
}

/* paths = "(" (string ("," string)*)? ")" */
void parse_paths(Parser *parser, Statement *owner, bool are_cached) {
    Token opener = parser->token;
    parser_expect(parser, "(");
    if (parser_accept(parser, ")"))
        return;
    do {
        AstPath path = {.is_cached = are_cached};
        path.text = parse_string(parser, "a path", &path.span);
        ARENA_APPEND(parser->arena, owner->paths, owner->path_count, path);
    } while (parser_accept(parser, ","));
    parser_close(parser, opener);
}

/* as = ("AS" ("(" fields? ")" | field))? */
static const Schema *parse_as(Parser *parser, Span *span) {
    if (!parser_accept(parser, "AS"))
        return NULL;
    Token first = parser->token;
    if (first.kind != TOKEN_WORD && !token_is(first, "(") && !token_is(first, "{") &&
        !token_is(first, "[")) {
        parser_expected(parser, "a name or a schema");
        return NULL;
    }
    TypeReader fields = {token_text(first).bytes, parser->arena, parser->err, first.span.source};
    const Schema *schema = NULL;
    Field field;
    if (token_is(first, "(") ? !schema_parse_tuple(&fields, &schema)
                             : !schema_parse_field(&fields, &field))
        parser_stop(parser);
    else if (!token_is(first, "("))
        schema = schema_of(&field, 1, parser->arena);
    parser_skip(parser, span_between(fields.source, token_text(first).bytes, fields.at));
    if (span)
        *span = parser->previous.span;
    return schema;
}

/* hint = ("USING" string)? */
static void parse_hint(Parser *parser, const char *const *hints) {
    if (!parser_accept(parser, "USING"))
        return;
    Span span;
    Suggestion suggestion = {.wanted = text_of(parse_string(parser, "a strategy", &span))};
    for (; *hints; hints++) {
        if (text_is_word(suggestion.wanted, *hints))
            return;
        suggestion_offer(&suggestion, *hints);
    }
    if (parser_fail(parser, span, "this operator has no strategy \"%s\"", suggestion.wanted.bytes))
        suggestion_hint(&suggestion, parser->err);
}

/* tuning = ("PARTITION" "BY" function_name | "PARALLEL" number)* */
static size_t parse_tuning(Parser *parser) {
    for (int64_t parallel = 0;;) {
        if (parser_accept(parser, "PARTITION")) {
            parser_expect(parser, "BY");
            parse_function_name(parser);
        } else if (parser_accept(parser, "PARALLEL")) {
            if (parser->token.kind != TOKEN_NUMBER)
                parser_expected(parser, "a number");
            if (!number_parse_integer(span_text(parser_advance(parser).span), &parallel))
                parallel = 0;
        } else {
            return (size_t)parallel;
        }
    }
}

/* load = "LOAD" string ("USING" function)? as */
static void parse_load(Parser *parser, AstRelation *load) {
    load->text = parse_string(parser, "a location", &load->text_span);
    if (parser_accept(parser, "USING"))
        load->function = parse_function(parser);
    load->as = parse_as(parser, NULL);
    if (token_is(parser->token, "USING"))
        parser_fail(parser, parser->token.span, "USING comes once, and before AS");
}

/* store = "STORE" relation "INTO" string ("USING" function)? tuning */
void parse_store(Parser *parser, Statement *store) {
    store->kind = STATEMENT_STORE;
    store->relation = parse_relation(parser);
    parser_expect(parser, "INTO");
    store->text = parse_string(parser, "a location", &store->text_span);
    if (parser_accept(parser, "USING"))
        store->function = parse_function(parser);
    parse_tuning(parser);
}

/* filter = "FILTER" input "BY" expression */
static void parse_filter(Parser *parser, AstRelation *filter) {
    parse_input(parser, filter);
    parser_expect(parser, "BY");
    filter->expr = parse_condition(parser);
}

/* item = ("FLATTEN" "(" argument ")" | argument) as */
static AstItem parse_generated_item(Parser *parser) {
    AstItem item = {0};
    item.is_flattened =
        token_is(parser->token, "FLATTEN") && token_is(token_after(parser->token), "(");
    if (item.is_flattened) {
        parser_advance(parser);
        Token opener = parser_advance(parser);
        item.expr = parse_argument(parser);
        parser_close(parser, opener);
    } else {
        item.expr = parse_argument(parser);
    }
    item.as = parse_as(parser, &item.as_span);
    return item;
}

/* generate = "GENERATE" item ("," item)* */
static void parse_generate(Parser *parser, AstRelation *foreach) {
    parser_expect(parser, "GENERATE");
    do
        add_item(parser, &foreach->generate, parse_generated_item(parser));
    while (parser_accept(parser, ","));
}

static bool starts_nested_operation(Token first);

/* nested = name "=" (operation | expression) */
static AstNested parse_nested(Parser *parser) {
    AstNested nested = {.alias = parse_word(parser, "an alias")};
    parser_advance(parser);
    if (starts_nested_operation(parser->token))
        nested.operation = parse_operation(parser);
    else
        nested.expr = parse_expression(parser);
    map_put(parser->nested_aliases, text_of(nested.alias.text), nested.alias.text, parser->arena);
    return nested;
}

/* block = "{" (nested ";"+)* generate ";"* "}" */
static void parse_block(Parser *parser, AstRelation *foreach) {
    Token opener = parser_advance(parser);
    if (parser->nested_aliases) {
        parser_fail(parser, opener.span, "a FOREACH inside a block cannot have a block of its own");
        return;
    }
    parser->nested_aliases = ARENA_NEW(parser->arena, Map);
    while (parser->token.kind == TOKEN_WORD && token_is(token_after(parser->token), "=")) {
        AstNested nested = parse_nested(parser);
        ARENA_APPEND(parser->arena, foreach->nested, foreach->nested_count, nested);
        parser_expect(parser, ";");
        while (parser_accept(parser, ";"))
            continue;
    }
    parse_generate(parser, foreach);
    parse_tuning(parser);
    while (parser_accept(parser, ";"))
        continue;
    parser->nested_aliases = NULL;
    parser_close(parser, opener);
}

/* foreach = "FOREACH" input (block | generate) */
static void parse_foreach(Parser *parser, AstRelation *foreach) {
    parse_input(parser, foreach);
    if (token_is(parser->token, "{"))
        parse_block(parser, foreach);
    else
        parse_generate(parser, foreach);
}

/* keys = "BY" argument, where a tuple is a list of keys. */
static void parse_keys(Parser *parser, const AstRelation *relation, AstInput *input) {
    if (!parser_accept(parser, "BY")) {
        bool is_first = parser_expected(parser, relation->kind == AST_GROUP ? "BY or ALL" : "BY");
        if (is_first && relation->input_count > 1)
            error_hint(parser->err, "several keys go in parentheses: BY (a, b)");
    }
    AstExpr *key = parse_argument(parser);
    bool is_list = key->kind == AST_TUPLE && key->arg_count;
    for (size_t i = 0; i < (is_list ? key->arg_count : 1); i++)
        add_item(parser, &input->keys, (AstItem){.expr = is_list ? key->args[i] : key});
}

/* ANY deals the rows into ten groups. */
static AstExpr *random_key(Parser *parser) {
    AstExpr *call = ast_new(parser, AST_CALL, parser->previous.span);
    call->name = (AstName){.text = "datafu.pig.random.RandInt", .span = call->span};
    for (int32_t end = 0; end <= 9; end += 9) {
        AstExpr *bound = ast_new(parser, AST_CONSTANT, call->span);
        bound->constant = value_int(end);
        ast_add(parser, call, bound);
    }
    return call;
}

/* group = ("GROUP" | "COGROUP") grouped ("," grouped)* hint
 * grouped = input (keys | "ALL" | "ANY") ("INNER" | "OUTER")? */
static void parse_group(Parser *parser, AstRelation *group) {
    static const char *const hints[] = {"collected", "merge", "regular", NULL};
    do {
        AstInput *input = parse_input(parser, group);
        if (parser_accept(parser, "ANY"))
            add_item(parser, &input->keys, (AstItem){.expr = random_key(parser)});
        else if (!parser_accept(parser, "ALL"))
            parse_keys(parser, group, input);
        input->is_inner = parser_accept(parser, "INNER");
        if (!input->is_inner)
            parser_accept(parser, "OUTER");
    } while (parser_accept(parser, ","));
    parse_hint(parser, hints);
}

/* join = "JOIN" input keys (side "OUTER"? "," input keys | ("," input keys)+) hint
 * side = "LEFT" | "RIGHT" | "FULL" */
static void parse_join(Parser *parser, AstRelation *join) {
    static const char *const hints[] = {"bloom", "default",    "hash",   "merge", "merge-sparse",
                                        "repl",  "replicated", "skewed", NULL};
    parse_keys(parser, join, parse_input(parser, join));
    Token side = parser->token;
    bool is_outer = parser_accept(parser, "LEFT") || parser_accept(parser, "RIGHT") ||
                    parser_accept(parser, "FULL");
    if (is_outer)
        parser_accept(parser, "OUTER");
    parser_expect(parser, ",");
    do
        parse_keys(parser, join, parse_input(parser, join));
    while (parser_accept(parser, ","));
    if (is_outer && join->input_count > 2)
        parser_fail(parser, side.span, "an outer join takes exactly two relations");
    join->inputs[0].is_kept = is_outer && !token_is(side, "RIGHT");
    join->inputs[1].is_kept = is_outer && !token_is(side, "LEFT");
    parse_hint(parser, hints);
}

/* cube = "CUBE" input "BY" dimensions ("," dimensions)*
 * dimensions = ("CUBE" | "ROLLUP") "(" argument ("," argument)* ")" */
static void parse_cube(Parser *parser, AstRelation *cube) {
    AstInput *input = parse_input(parser, cube);
    parser_expect(parser, "BY");
    AstItem item = {0};
    do {
        item.is_rollup = parser_accept(parser, "ROLLUP");
        if (!item.is_rollup && !parser_accept(parser, "CUBE"))
            parser_expected(parser, "CUBE or ROLLUP");
        Token opener = parser->token;
        parser_expect(parser, "(");
        do {
            item.expr = parse_argument(parser);
            add_item(parser, &input->keys, item);
        } while (parser_accept(parser, ","));
        parser_close(parser, opener);
        item.dimension_set++;
    } while (parser_accept(parser, ","));
}

/* sort_key = argument ("ASC" | "DESC")? | "(" column ("ASC" | "DESC") ")" */
static AstItem parse_sort_key(Parser *parser) {
    Token opener = parser->token, third = token_after(token_after(opener));
    bool is_enclosed = token_is(opener, "(") && (token_is(third, "ASC") || token_is(third, "DESC"));
    if (is_enclosed)
        parser_advance(parser);
    AstExpr *key = parse_argument(parser);
    if (ast_as_scalar(key)->kind == AST_CONSTANT &&
        parser_fail(parser, key->span, "a constant cannot be a sort key"))
        error_hint(parser->err, "the first field is $0");
    bool is_descending = parser_accept(parser, "DESC");
    if (!is_descending)
        parser_accept(parser, "ASC");
    if (is_enclosed)
        parser_close(parser, opener);
    return (AstItem){.expr = key, .is_descending = is_descending};
}

static void parse_sort_keys(Parser *parser, AstInput *input) {
    do
        add_item(parser, &input->keys, parse_sort_key(parser));
    while (parser_accept(parser, ","));
}

/* order = "ORDER" input "BY" sort_key ("," sort_key)* ("USING" function)? */
static void parse_order(Parser *parser, AstRelation *order) {
    AstInput *input = parse_input(parser, order);
    parser_expect(parser, "BY");
    parse_sort_keys(parser, input);
    if (parser_accept(parser, "USING"))
        order->function = parse_function(parser);
}

/* rank = "RANK" input ("BY" sort_key ("," sort_key)* "DENSE"?)? */
static void parse_rank(Parser *parser, AstRelation *rank) {
    AstInput *input = parse_input(parser, rank);
    if (!parser_accept(parser, "BY"))
        return;
    parse_sort_keys(parser, input);
    rank->is_dense = parser_accept(parser, "DENSE");
}

/* union = "UNION" "ONSCHEMA"? inputs */
static void parse_union(Parser *parser, AstRelation *relation) {
    relation->is_on_schema = parser_accept(parser, "ONSCHEMA");
    parse_inputs(parser, relation);
}

/* distinct = "DISTINCT" input */
static void parse_distinct(Parser *parser, AstRelation *distinct) {
    parse_input(parser, distinct);
}

/* limit = ("LIMIT" | "SAMPLE") input expression */
static void parse_limit(Parser *parser, AstRelation *limit) {
    parse_input(parser, limit);
    limit->expr = ast_as_scalar(parse_expression(parser));
}

/* stream = "STREAM" input "THROUGH" (backticks | name) as */
static void parse_stream(Parser *parser, AstRelation *stream) {
    parse_input(parser, stream);
    parser_expect(parser, "THROUGH");
    stream->text_span = parser->token.span;
    if (parser->token.kind == TOKEN_BACKTICKS)
        stream->text = parse_quoted(parser);
    else
        stream->alias = parse_word(parser, "a command in backticks, or its name");
    stream->as = parse_as(parser, NULL);
}

/* mapreduce = ("MAPREDUCE" | "NATIVE") string paths? store load backticks? */
static void parse_mapreduce(Parser *parser, AstRelation *job) {
    job->text = parse_string(parser, "a jar", &job->text_span);
    Statement store = {0};
    if (token_is(parser->token, "("))
        parse_paths(parser, &store, false);
    parser_expect(parser, "STORE");
    parse_store(parser, &store);
    ARENA_APPEND(parser->arena, job->inputs, job->input_count, (AstInput){store.relation});
    AstRelation load = {0};
    parser_expect(parser, "LOAD");
    parse_load(parser, &load);
    job->as = load.as;
    if (parser->token.kind == TOKEN_BACKTICKS)
        parser_advance(parser);
}

typedef struct Operation {
    const char *keyword;
    AstRelationKind kind;
    void (*parse)(Parser *parser, AstRelation *relation); /* From after the keyword. */
    bool can_be_nested;
} Operation;

static const Operation operations[] = {
    {"LOAD", AST_LOAD, parse_load},
    {"FOREACH", AST_FOREACH, parse_foreach, .can_be_nested = true},
    {"FILTER", AST_FILTER, parse_filter, .can_be_nested = true},
    {"GROUP", AST_GROUP, parse_group},
    {"COGROUP", AST_GROUP, parse_group},
    {"CUBE", AST_CUBE, parse_cube},
    {"JOIN", AST_JOIN, parse_join},
    {"CROSS", AST_CROSS, parse_inputs, .can_be_nested = true},
    {"UNION", AST_UNION, parse_union},
    {"DISTINCT", AST_DISTINCT, parse_distinct, .can_be_nested = true},
    {"ORDER", AST_ORDER, parse_order, .can_be_nested = true},
    {"RANK", AST_RANK, parse_rank},
    {"LIMIT", AST_LIMIT, parse_limit, .can_be_nested = true},
    {"SAMPLE", AST_SAMPLE, parse_limit},
    {"STREAM", AST_STREAM, parse_stream},
    {"MAPREDUCE", AST_MAPREDUCE, parse_mapreduce},
    {"NATIVE", AST_MAPREDUCE, parse_mapreduce},
};

static const Operation *operation_named(Token token) {
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (token_is(token, operations[i].keyword))
            return &operations[i];
    return NULL;
}

bool token_is_operator(Token token) {
    return operation_named(token) != NULL;
}

/* Before "(" the word is a function, as "Distinct" is; but "DISTINCT(a.x)" means the operator. */
static bool starts_nested_operation(Token first) {
    const Operation *operation = operation_named(first);
    if (!operation)
        return false;
    Token next = token_after(first);
    if (token_is(next, "("))
        return operation->kind == AST_DISTINCT && !text_is(token_text(first), "Distinct");
    /* `group`, `rank` and `cube` are common fields, as in "x = rank IS NULL". */
    bool may_be_field =
        token_is(first, "GROUP") || token_is(first, "RANK") || token_is(first, "CUBE");
    return token_is_column(next) && (!may_be_field || token_is(token_after(next), "BY"));
}

/* operation = (load | foreach | filter | ...) tuning */
const AstRelation *parse_operation(Parser *parser) {
    Span first = parser->token.span;
    for (const Operation *found = operations; found < operations + COUNT_OF(operations); found++) {
        if (!parser_accept(parser, found->keyword))
            continue;
        if (parser->nested_aliases && !found->can_be_nested &&
            parser_fail(parser, first, "%s cannot be used in a nested block", found->keyword))
            error_hint(parser->err, "CROSS, DISTINCT, FILTER, FOREACH, LIMIT and ORDER can");
        AstRelation *relation = relation_new(parser, found->kind, first);
        found->parse(parser, relation);
        relation->parallel = parse_tuning(parser);
        relation->span = parser_span_from(parser, first);
        return relation;
    }
    return NULL;
}
