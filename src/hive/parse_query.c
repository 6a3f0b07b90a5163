/* parse_query.c: SELECT, with its FROM and its joins; VALUES, UNION ALL and WITH. */
#include "data/number.h"
#include "hive/grammar.h"

bool hive_token_starts_query(Token token) {
    static const char *const starters[] = {"SELECT", "WITH", "FROM", "VALUES", NULL};
    while (token_is(token, "("))
        token = hive_token_after(token);
    return token_is_any(token, starters);
}

static HiveQuery *query_new(Parser *parser, HiveQueryKind kind) {
    HiveQuery *query = ARENA_NEW(parser->arena, HiveQuery);
    *query = (HiveQuery){kind, parser->token.span, .limit = -1};
    return query;
}

static HiveFrom *from_new(Parser *parser, HiveFromKind kind, const HiveFrom *left) {
    HiveFrom *from = ARENA_NEW(parser->arena, HiveFrom);
    *from = (HiveFrom){kind, parser->token.span, .left = left};
    return from;
}

static const HiveQuery *parse_subquery(Parser *parser) {
    Token opener = parser->token;
    parser_expect(parser, "(");
    const HiveQuery *query = hive_parse_query(parser);
    parser_close(parser, opener);
    return query;
}

/* values = "VALUES" "(" expressions ")" ("," "(" expressions ")")* */
static HiveQuery *parse_values(Parser *parser) {
    HiveQuery *query = query_new(parser, HIVE_QUERY_VALUES);
    parser_expect(parser, "VALUES");
    do {
        Token opener = parser->token;
        parser_expect(parser, "(");
        HiveAsts row = hive_parse_expressions(parser);
        parser_close(parser, opener);
        ARENA_APPEND(parser->arena, query->rows, query->row_count, row);
        if (row.count != query->rows->count)
            parser_fail(parser, parser_span_from(parser, opener.span),
                        "this row has %zu value%s, but the first has %zu", row.count,
                        row.count == 1 ? "" : "s", query->rows->count);
    } while (parser_accept(parser, ","));
    return query;
}

/* Tells "((SELECT ...) UNION ALL ...)" from the join "((SELECT ...) a JOIN ...)". */
static bool opens_subquery(Token opener) {
    static const char *const after_query[] = {")",     "UNION", "INTERSECT", "EXCEPT",
                                              "ORDER", "LIMIT", NULL};
    Token token = hive_token_after(opener);
    size_t leading = 0; /* How many of the brackets before the first word are still open. */
    for (; token_is(token, "("); token = hive_token_after(token))
        if (++leading > SYNTAX_DEPTH_MAX)
            return true; /* It is too deep either way. */
    if (!hive_token_starts_query(token))
        return false;
    for (size_t depth = leading; leading && token.kind != TOKEN_END;) {
        depth += token_is(token, "(");
        depth -= token_is(token, ")");
        token = hive_token_after(token);
        if (depth < leading && !token_is_any(token, after_query))
            return false;
        leading = size_min(leading, depth);
    }
    return true;
}

/* table = (table_name | "(" query ")" | values) (alias name_list?)? | "(" from ")" */
static const HiveFrom *parse_table(Parser *parser) {
    hive_refuse_at(parser, HIVE_AT_TABLE);
    Token first = parser->token;
    if (token_is(first, "(") && !opens_subquery(first)) {
        parser_advance(parser);
        const HiveFrom *joined = hive_parse_from(parser);
        parser_close(parser, first);
        return joined;
    }
    HiveFrom *from = from_new(parser, HIVE_FROM_QUERY, NULL);
    if (token_is(first, "(")) {
        from->query = parse_subquery(parser);
    } else if (hive_is_at(parser, "VALUES (")) {
        from->query = parse_values(parser);
    } else {
        from->kind = HIVE_FROM_TABLE;
        from->span = (from->table = hive_parse_table_name(parser)).span;
        if (token_is(parser->token, "("))
            hive_refuse(parser, from->span, "a table function", "use LATERAL VIEW explode");
    }
    from->alias = hive_parse_alias(parser);
    if (from->alias.text && token_is(parser->token, "("))
        from->columns = hive_parse_name_list(parser);
    return from;
}

/* lateral_view = "LATERAL" "VIEW" "OUTER"? call name? ("AS" names)? */
static const HiveFrom *parse_lateral_view(Parser *parser, const HiveFrom *left) {
    HiveFrom *view = from_new(parser, HIVE_FROM_LATERAL, left);
    hive_expect(parser, "LATERAL VIEW");
    view->keeps_left = parser_accept(parser, "OUTER");
    view->expr = hive_parse_expression(parser);
    view->span = parser_span_from(parser, view->span);
    if (!hive_ast_is_explode(view->expr))
        hive_refuse(parser, view->expr->span, "a LATERAL VIEW of anything but explode", NULL);
    if (!token_is(parser->token, "AS"))
        view->alias = hive_parse_alias(parser);
    if (parser_accept(parser, "AS"))
        view->columns = hive_parse_names(parser);
    return view;
}

/* viewed_table = table lateral_view* */
static const HiveFrom *parse_viewed_table(Parser *parser) {
    const HiveFrom *from = parse_table(parser);
    for (size_t depth = parser->depth; token_is(parser->token, "LATERAL");) {
        parser_check_depth(parser, ++depth);
        from = parse_lateral_view(parser, from);
    }
    return from;
}

/* join_kind = "," | ("INNER" | "CROSS" | ("LEFT" | "RIGHT" | "FULL") "OUTER"?)? "JOIN" */
static bool parse_join_kind(Parser *parser, HiveFrom *join) {
    hive_refuse_at(parser, HIVE_AT_QUERY_CLAUSE);
    if (parser_accept(parser, ",") || parser_accept(parser, "JOIN") ||
        hive_accept(parser, "INNER JOIN") || hive_accept(parser, "CROSS JOIN"))
        return true;
    if (!parser_accept(parser, "LEFT") && !parser_accept(parser, "RIGHT") &&
        !parser_accept(parser, "FULL"))
        return false;
    join->keeps_left = !token_is(parser->previous, "RIGHT");
    join->keeps_right = !token_is(parser->previous, "LEFT");
    parser_accept(parser, "OUTER");
    parser_expect(parser, "JOIN");
    return true;
}

/* from = viewed_table (join_kind viewed_table ("ON" expression | "USING" name_list)? |
 * lateral_view)* A view that follows a table is of that table, and one that follows ON is of the
 * whole join. */
const HiveFrom *hive_parse_from(Parser *parser) {
    size_t outer_depth = parser->depth;
    parser_enter(parser);
    const HiveFrom *from = parse_viewed_table(parser);
    for (;; parser_enter(parser)) {
        if (token_is(parser->token, "LATERAL")) {
            from = parse_lateral_view(parser, from);
            continue;
        }
        HiveFrom *join = from_new(parser, HIVE_FROM_JOIN, from);
        if (!parse_join_kind(parser, join))
            break;
        join->span = parser_span_from(parser, join->span);
        join->right = parse_viewed_table(parser);
        if (parser_accept(parser, "ON"))
            join->expr = hive_parse_expression(parser);
        else if (parser_accept(parser, "USING"))
            join->columns = hive_parse_name_list(parser);
        from = join;
    }
    parser->depth = outer_depth;
    return from;
}

/* select_item = item (alias | "AS" name_list)? */
static HiveSelectItem parse_select_item(Parser *parser) {
    HiveSelectItem item = {hive_parse_item(parser)};
    if (item.expr->kind == HIVE_AST_STAR)
        return item;
    if (hive_is_at(parser, "AS (")) {
        parser_advance(parser);
        item.aliases = hive_parse_name_list(parser);
        return item;
    }
    HiveWord alias = hive_parse_alias(parser);
    if (alias.text)
        ARENA_APPEND(parser->arena, item.aliases.at, item.aliases.count, alias);
    return item;
}

static void parse_group_keys(Parser *parser, HiveAsts *keys) {
    do {
        hive_refuse_at(parser, HIVE_AT_GROUP_KEY);
        ARENA_APPEND(parser->arena, keys->at, keys->count, hive_parse_expression(parser));
    } while (parser_accept(parser, ","));
    hive_refuse_at(parser, HIVE_AT_GROUP_KEY);
}

/* select = "SELECT" ("ALL" | "DISTINCT")? select_item ("," select_item)* ("FROM" from)?
 *          ("WHERE" expression)? ("GROUP" "BY" expressions)? ("HAVING" expression)? */
static HiveQuery *parse_select(Parser *parser, const HiveFrom *from) {
    HiveQuery *query = query_new(parser, HIVE_QUERY_SELECT);
    if (token_is(parser->token, "MAP") || token_is(parser->token, "REDUCE"))
        hive_refuse(parser, parser->token.span, "a MAP or REDUCE script", NULL);
    parser_expect(parser, "SELECT");
    query->is_distinct = !parser_accept(parser, "ALL") && parser_accept(parser, "DISTINCT");
    do
        ARENA_APPEND(parser->arena, query->items, query->item_count, parse_select_item(parser));
    while (parser_accept(parser, ","));
    query->from = !from && parser_accept(parser, "FROM") ? hive_parse_from(parser) : from;
    for (size_t depth = parser->depth; from && token_is(parser->token, "LATERAL");) {
        parser_check_depth(parser, ++depth);
        query->from = parse_lateral_view(parser, query->from);
    }
    if (parser_accept(parser, "WHERE"))
        query->where = hive_parse_expression(parser);
    if (hive_accept(parser, "GROUP BY"))
        parse_group_keys(parser, &query->group_keys);
    if (parser_accept(parser, "HAVING"))
        query->having = hive_parse_expression(parser);
    return query;
}

static HiveQuery *union_of(Parser *parser, const HiveQuery *first) {
    HiveQuery *query = query_new(parser, HIVE_QUERY_UNION);
    query->span = first->span;
    ARENA_APPEND(parser->arena, query->parts, query->part_count, first);
    return query;
}

/* term = select | "FROM" from select | values | "(" query ")" */
static HiveQuery *parse_term(Parser *parser, const HiveFrom *from) {
    if (from)
        return parse_select(parser, from);
    if (token_is(parser->token, "("))
        return union_of(parser, parse_subquery(parser));
    if (token_is(parser->token, "VALUES"))
        return parse_values(parser);
    return parse_select(parser, parser_accept(parser, "FROM") ? hive_parse_from(parser) : NULL);
}

/* order_key = expression ("ASC" | "DESC")? ("NULLS" ("FIRST" | "LAST"))? */
static HiveOrderKey parse_order_key(Parser *parser) {
    HiveOrderKey key = {hive_parse_expression(parser)};
    key.is_descending = !parser_accept(parser, "ASC") && parser_accept(parser, "DESC");
    key.has_nulls_first = !key.is_descending;
    if (parser_accept(parser, "NULLS") && !(key.has_nulls_first = parser_accept(parser, "FIRST")) &&
        !parser_accept(parser, "LAST"))
        parser_expected(parser, "FIRST or LAST");
    return key;
}

static void parse_limit(Parser *parser, HiveQuery *query) {
    Span keyword = parser->previous.span;
    if (parser->token.kind != TOKEN_NUMBER ||
        strspn(token_text(parser->token).bytes, "0123456789") != parser->token.span.length ||
        !number_parse_integer(token_text(parser->token), &query->limit))
        parser_expected(parser, "a number of rows");
    query->limit_span = span_join(keyword, parser_advance(parser).span);
    if (token_is(parser->token, ","))
        hive_refuse(parser, query->limit_span, "LIMIT with an offset", NULL);
}

static bool parse_union_all(Parser *parser) {
    if (!parser_accept(parser, "UNION"))
        return false;
    Span span = parser->previous.span;
    if (!parser_accept(parser, "ALL"))
        hive_refuse(parser, span, "UNION without ALL", "SELECT DISTINCT from a UNION ALL");
    return true;
}

/* body = term ("UNION" "ALL" term)* ("ORDER" "BY" order_key ("," order_key)*)? ("LIMIT" number)? */
const HiveQuery *hive_parse_query_after(Parser *parser, HiveQuery with, const HiveFrom *from) {
    HiveQuery *query = parse_term(parser, from);
    if (token_is(parser->token, "UNION"))
        query = union_of(parser, query);
    while (parse_union_all(parser))
        ARENA_APPEND(parser->arena, query->parts, query->part_count, parse_term(parser, NULL));
    if (hive_accept(parser, "ORDER BY")) {
        do
            ARENA_APPEND(parser->arena, query->order_keys, query->order_key_count,
                         parse_order_key(parser));
        while (parser_accept(parser, ","));
    }
    if (parser_accept(parser, "LIMIT"))
        parse_limit(parser, query);
    hive_refuse_at(parser, HIVE_AT_QUERY_CLAUSE);
    query->withs = with.withs;
    query->with_count = with.with_count;
    return query;
}

/* with = ("WITH" named ("," named)*)?      named = name name_list? "AS" "(" query ")" */
HiveQuery hive_parse_with(Parser *parser) {
    HiveQuery query = {0};
    if (!parser_accept(parser, "WITH"))
        return query;
    if (token_is(parser->token, "RECURSIVE") && hive_token_is_name(hive_token_after(parser->token)))
        hive_refuse(parser, parser->token.span, "WITH RECURSIVE", NULL);
    do {
        HiveWith with = {hive_parse_name(parser, "a name for the query")};
        if (token_is(parser->token, "("))
            with.columns = hive_parse_name_list(parser);
        parser_expect(parser, "AS");
        with.query = parse_subquery(parser);
        ARENA_APPEND(parser->arena, query.withs, query.with_count, with);
    } while (parser_accept(parser, ","));
    return query;
}

/* query = with body */
const HiveQuery *hive_parse_query(Parser *parser) {
    parser_enter(parser);
    const HiveQuery *query = hive_parse_query_after(parser, hive_parse_with(parser), NULL);
    parser_leave(parser);
    return query;
}
