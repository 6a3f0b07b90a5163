/* parse_statement.c: each kind of statement, from its first word on. */
#include "hive/grammar.h"

/* insert = "INSERT" ("INTO" "TABLE"? | "OVERWRITE" "TABLE") table_name
 *                   (partition ("IF" "NOT" "EXISTS")?)? name_list?
 *        | "INSERT" "OVERWRITE" "LOCAL"? "DIRECTORY" string format_clause* */
static HiveInsert parse_insert_target(Parser *parser) {
    HiveInsert insert = {parser_advance(parser).span};
    insert.overwrites = parser_accept(parser, "OVERWRITE");
    if (!insert.overwrites && !parser_accept(parser, "INTO"))
        parser_expected(parser, "INTO or OVERWRITE");
    if (insert.overwrites &&
        (hive_accept(parser, "LOCAL DIRECTORY") || parser_accept(parser, "DIRECTORY"))) {
        insert.directory = hive_parse_string(parser, "a location");
        insert.format = hive_parse_format(parser);
    } else {
        parser_accept(parser, "TABLE");
        insert.table = hive_parse_table_name(parser);
        if (token_is(parser->token, "PARTITION")) {
            insert.partition = hive_parse_partition(parser, true);
            insert.if_not_exists = insert.overwrites && hive_accept(parser, "IF NOT EXISTS");
        }
        if (token_is(parser->token, "(") && !hive_token_starts_query(parser->token))
            insert.columns = hive_parse_name_list(parser);
    }
    insert.span = parser_span_from(parser, insert.span);
    return insert;
}

/* rows = with (body | insert query | "FROM" from (body | (insert body)+)) */
static void parse_rows(Parser *parser, HiveStatement *statement) {
    HiveQuery with = hive_parse_with(parser);
    const HiveFrom *from = parser_accept(parser, "FROM") ? hive_parse_from(parser) : NULL;
    statement->kind =
        token_is(parser->token, "INSERT") ? HIVE_STATEMENT_INSERT : HIVE_STATEMENT_QUERY;
    if (statement->kind == HIVE_STATEMENT_QUERY) {
        statement->query = hive_parse_query_after(parser, with, from);
        return;
    }
    do {
        HiveInsert insert = parse_insert_target(parser);
        insert.query = with.with_count || from ? hive_parse_query_after(parser, with, from)
                                               : hive_parse_query(parser);
        ARENA_APPEND(parser->arena, statement->inserts, statement->insert_count, insert);
    } while (from && token_is(parser->token, "INSERT"));
}

static void parse_index_name(Parser *parser, HiveStatement *statement) {
    statement->name = hive_parse_name(parser, "an index's name");
    parser_expect(parser, "ON");
    parser_accept(parser, "TABLE");
    statement->table = hive_parse_table_name(parser);
}

/* create_index = "INDEX" name "ON" "TABLE" table_name name_list "AS" string
 *                "WITH" "DEFERRED" "REBUILD" ("IN" "TABLE" table_name)? ("COMMENT" string)? */
static void parse_create_index(Parser *parser, HiveStatement *statement) {
    static const char *const options[] = {"IDXPROPERTIES", "PARTITIONED",   "ROW", "STORED",
                                          "LOCATION",      "TBLPROPERTIES", NULL};
    statement->kind = HIVE_STATEMENT_CREATE_INDEX;
    parse_index_name(parser, statement);
    statement->columns = hive_parse_name_list(parser);
    parser_expect(parser, "AS");
    HiveWord kind = hive_parse_string(parser, "a kind of index");
    if (strcasecmp(kind.text, "COMPACT") != 0 &&
        strcmp(kind.text, "org.apache.hadoop.hive.ql.index.compact.CompactIndexHandler") != 0)
        hive_refuse(parser, kind.span, arena_printf(parser->arena, "an index AS '%s'", kind.text),
                    "write AS 'COMPACT'");
    hive_expect(parser, "WITH DEFERRED REBUILD");
    if (hive_accept(parser, "IN TABLE"))
        statement->index_table = hive_parse_table_name(parser);
    if (token_is_any(parser->token, options))
        hive_refuse(
            parser, parser->token.span,
            arena_printf(parser->arena, "%.*s on an index", TEXT_ARGS(token_text(parser->token))),
            NULL);
    if (parser_accept(parser, "COMMENT"))
        statement->text = hive_parse_string(parser, "a comment");
}

static void parse_create(Parser *parser, HiveStatement *statement) {
    if (parser_accept(parser, "INDEX"))
        parse_create_index(parser, statement);
    else
        hive_parse_create_table(parser, statement);
}

/* drop = "TABLE" ("IF" "EXISTS")? table_name "PURGE"? | "INDEX" ("IF" "EXISTS")? name "ON"
 * table_name */
static void parse_drop(Parser *parser, HiveStatement *statement) {
    bool is_index = parser_accept(parser, "INDEX");
    if (!is_index)
        parser_expect(parser, "TABLE");
    statement->kind = is_index ? HIVE_STATEMENT_DROP_INDEX : HIVE_STATEMENT_DROP_TABLE;
    statement->is_optional = hive_accept(parser, "IF EXISTS");
    if (is_index) {
        parse_index_name(parser, statement);
    } else {
        statement->table = hive_parse_table_name(parser);
        parser_accept(parser, "PURGE");
    }
}

/* partitions = partition ("LOCATION" string)? (","? partitions)? */
static void parse_partitions(Parser *parser, HiveStatement *statement) {
    do {
        HivePartitionClause clause = hive_parse_partition(parser, false);
        if (statement->kind == HIVE_STATEMENT_ADD_PARTITIONS && parser_accept(parser, "LOCATION"))
            clause.location = hive_parse_string(parser, "a location");
        ARENA_APPEND(parser->arena, statement->partitions, statement->partition_count, clause);
    } while (parser_accept(parser, ",") || token_is(parser->token, "PARTITION"));
}

static void refuse_alteration(Parser *parser, const char *object) {
    Token first = parser->token, second = hive_token_after(first);
    if (first.kind != TOKEN_WORD)
        parser_expected(parser, "a change");
    bool has_noun = token_is(first, "ADD") || token_is(first, "DROP") || token_is(first, "SET") ||
                    token_is(first, "REPLACE");
    Span span =
        has_noun && second.kind == TOKEN_WORD ? span_join(first.span, second.span) : first.span;
    hive_refuse(
        parser, span,
        arena_printf(parser->arena, "ALTER %s ... %.*s", object, TEXT_ARGS(span_text(span))), NULL);
}

/* alter_table = table_name ("ADD" ("IF" "NOT" "EXISTS")? partitions |
 *               "DROP" ("IF" "EXISTS")? partitions "PURGE"? | "RECOVER" "PARTITIONS") */
static void parse_alter_table(Parser *parser, HiveStatement *statement) {
    statement->table = hive_parse_table_name(parser);
    if (hive_is_at(parser, "ADD PARTITION") || hive_is_at(parser, "ADD IF")) {
        parser_advance(parser);
        statement->kind = HIVE_STATEMENT_ADD_PARTITIONS;
        statement->is_optional = hive_accept(parser, "IF NOT EXISTS");
        parse_partitions(parser, statement);
    } else if (hive_is_at(parser, "DROP PARTITION") || hive_is_at(parser, "DROP IF")) {
        parser_advance(parser);
        statement->kind = HIVE_STATEMENT_DROP_PARTITIONS;
        statement->is_optional = hive_accept(parser, "IF EXISTS");
        parse_partitions(parser, statement);
        parser_accept(parser, "PURGE");
    } else if (hive_accept(parser, "RECOVER PARTITIONS")) {
        statement->kind = HIVE_STATEMENT_REPAIR_TABLE;
    } else {
        refuse_alteration(parser, "TABLE");
    }
}

/* alter = "TABLE" alter_table | "INDEX" name "ON" table_name partitions? "REBUILD" */
static void parse_alter(Parser *parser, HiveStatement *statement) {
    if (!parser_accept(parser, "INDEX")) {
        parser_expect(parser, "TABLE");
        parse_alter_table(parser, statement);
        return;
    }
    statement->kind = HIVE_STATEMENT_REBUILD_INDEX;
    parse_index_name(parser, statement);
    if (token_is(parser->token, "PARTITION"))
        parse_partitions(parser, statement);
    if (token_is(parser->token, "SET"))
        refuse_alteration(parser, "INDEX");
    parser_expect(parser, "REBUILD");
}

/* show = "TABLES" (("IN" | "FROM") name)? ("LIKE"? string)? | "PARTITIONS" table_name |
 *        "FORMATTED"? ("INDEX" | "INDEXES") "ON" table_name */
static void parse_show(Parser *parser, HiveStatement *statement) {
    if (parser_accept(parser, "TABLES")) {
        statement->kind = HIVE_STATEMENT_SHOW_TABLES;
        if (parser_accept(parser, "IN") || parser_accept(parser, "FROM"))
            statement->table.database = hive_parse_name(parser, "a database's name");
        if (parser_accept(parser, "LIKE") || parser->token.kind == TOKEN_STRING)
            statement->text = hive_parse_string(parser, "a pattern");
        return;
    }
    statement->kind = HIVE_STATEMENT_SHOW_PARTITIONS;
    if (!parser_accept(parser, "PARTITIONS")) {
        statement->kind = HIVE_STATEMENT_SHOW_INDEXES;
        parser_accept(parser, "FORMATTED");
        if (!parser_accept(parser, "INDEX") && !parser_accept(parser, "INDEXES"))
            parser_expected(parser, "TABLES, PARTITIONS or INDEX");
        parser_expect(parser, "ON");
    }
    statement->table = hive_parse_table_name(parser);
    if (token_is(parser->token, "PARTITION"))
        hive_refuse(parser, parser->token.span, "showing only some partitions", NULL);
}

/* describe = ("EXTENDED" | "FORMATTED")? table_name */
static void parse_describe(Parser *parser, HiveStatement *statement) {
    statement->kind = HIVE_STATEMENT_DESCRIBE;
    statement->is_detailed =
        parser_accept(parser, "EXTENDED") || parser_accept(parser, "FORMATTED");
    statement->table = hive_parse_table_name(parser);
    if (hive_token_is_name(parser->token) &&
        tokens_are_on_one_line(parser->previous, parser->token))
        hive_refuse(parser, parser->token.span, "DESCRIBE of a column or a partition", NULL);
}

/* msck = "REPAIR"? "TABLE" table_name */
static void parse_msck(Parser *parser, HiveStatement *statement) {
    statement->kind = HIVE_STATEMENT_REPAIR_TABLE;
    parser_accept(parser, "REPAIR");
    parser_expect(parser, "TABLE");
    statement->table = hive_parse_table_name(parser);
}

static bool starts_statement(Token token);

/* A missing ";" would make the next statement part of the text, and it would never run. */
static void check_for_statement(Parser *parser, const char *text, Span span) {
    Source rest = {.text = text_of(text)};
    for (const char *line = text; (line = strchr(line, '\n'));) {
        Token first = hive_token_at(&rest, line);
        line = text_end(token_text(first));
        bool starts_path = first.kind == TOKEN_WORD && *line && strchr("./-", *line);
        if (!starts_path && starts_statement(first) &&
            parser_fail(parser, span, "this goes on into what looks like another statement"))
            error_hint(parser->err, "end each statement with \";\"");
    }
}

/* The text from the last token up to `stop` or the statement's end, without its comments. */
static HiveWord parse_plain_text(Parser *parser, const HiveStatement *statement, char stop) {
    const Source *source = statement->span.source;
    const char *start = text_end(token_text(parser->previous)), *at = start;
    Buffer text = {0};
    while (*at && *at != ';' && *at != stop) {
        const char *end = hive_skip_enclosed_in(span_text(statement->span).bytes, at);
        if (!end)
            break;
        bool is_comment = end > at && (*at == '-' || *at == '/');
        at += at[0] == '\\' && at[1] == ';';
        end = end > at ? end : at + 1;
        const char *blank = memchr(at, '\n', (size_t)(end - at)) ? "\n" : " ";
        buffer_add_text(&text, is_comment ? text_of(blank) : text_between(at, end));
        at = end;
    }
    Text written = text_trim(text_between(start, at));
    HiveWord word = {arena_string(parser->arena, text_trim(buffer_text(&text))),
                     span_between(source, written.bytes, text_end(written))};
    parser_skip(parser, span_between(source, start, at));
    check_for_statement(parser, buffer_string(&text), word.span);
    buffer_free(&text);
    return word;
}

/* set = (text ("=" text)?)? */
static void parse_set(Parser *parser, HiveStatement *statement) {
    statement->kind = HIVE_STATEMENT_SET;
    HiveWord name = parse_plain_text(parser, statement, '=');
    if (*name.text)
        statement->name = name;
    if (*token_text(parser->token).bytes != '=')
        return;
    if (!*name.text)
        parser_expected(parser, "a setting's name");
    Span equals = parser->token.span;
    equals.length = 1;
    parser_skip(parser, equals);
    if (!parser->has_failed)
        statement->text = parse_plain_text(parser, statement, ';');
}

/* add = ("JAR" | "JARS") text */
static void parse_add(Parser *parser, HiveStatement *statement) {
    statement->kind = HIVE_STATEMENT_ADD_JAR;
    if (parser_accept(parser, "JAR") || parser_accept(parser, "JARS"))
        statement->text = parse_plain_text(parser, statement, ';');
    else
        parser_expected(parser, "JAR");
}

static void parse_use(Parser *parser, HiveStatement *statement) {
    statement->kind = HIVE_STATEMENT_USE;
    statement->name = hive_parse_name(parser, "a database's name");
}

static void parse_quit(Parser *parser, HiveStatement *statement) {
    statement->kind = HIVE_STATEMENT_QUIT;
}

static const struct {
    const char *keyword;
    void (*parse_rest)(Parser *parser, HiveStatement *statement);
} statements[] = {
    {"CREATE", parse_create},     {"DROP", parse_drop},     {"ALTER", parse_alter},
    {"SHOW", parse_show},         {"MSCK", parse_msck},     {"SET", parse_set},
    {"DESCRIBE", parse_describe}, {"DESC", parse_describe}, {"ADD", parse_add},
    {"USE", parse_use},           {"QUIT", parse_quit},     {"EXIT", parse_quit},
};

static bool starts_rows(Token token) {
    return token_is(token, "INSERT") || hive_token_starts_query(token);
}

/* Also one that would be refused. */
static bool starts_statement(Token token) {
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        if (token_is(token, statements[i].keyword))
            return true;
    return starts_rows(token) || token_is(token, "EXPLAIN") ||
           hive_is_refused_at(token, HIVE_AT_STATEMENT);
}

static void fail_no_statement(Parser *parser) {
    static const char *const others[] = {"SELECT", "INSERT", "EXPLAIN", "WITH", "FROM"};
    bool is_pig = token_is(hive_token_after(parser->token), "=");
    for (size_t i = 0; i < COUNT_OF(others); i++) /* For the suggestion. */
        parser_accept(parser, others[i]);
    if (parser_expected(parser, "a HiveQL statement") && is_pig)
        error_hint(parser->err, "this looks like Pig Latin, which goes in a .pig file");
}

static void parse_unexplained(Parser *parser, HiveStatement *statement) {
    hive_refuse_at(parser, HIVE_AT_STATEMENT);
    if (starts_rows(parser->token)) {
        parse_rows(parser, statement);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (parser_accept(parser, statements[i].keyword)) {
            statements[i].parse_rest(parser, statement);
            return;
        }
    }
    fail_no_statement(parser);
}

static bool is_at_end(const Parser *parser) {
    return parser->token.kind == TOKEN_END || token_is(parser->token, ";");
}

/* statement = ("EXPLAIN" "EXTENDED"?)? unexplained? ";"? */
bool hive_parse_statement(const Source *source, size_t offset, Arena *arena,
                          HiveStatement *statement, Error *err) {
    static const Dialect dialect = {hive_token_at, hive_token_unexpected};
    Parser parser = {.arena = arena, .err = err, .dialect = &dialect};
    parser.token = hive_token_at(source, source->text.bytes + offset);
    *statement = (HiveStatement){HIVE_STATEMENT_EMPTY, parser.token.span};
    if (is_at_end(&parser))
        return true;
    if ((statement->is_explained = parser_accept(&parser, "EXPLAIN"))) {
        hive_refuse_at(&parser, HIVE_AT_EXPLAIN);
        parser_accept(&parser, "EXTENDED");
    }
    parse_unexplained(&parser, statement);
    if (statement->is_explained && !statement->query && !statement->insert_count)
        hive_refuse(&parser, statement->span, "EXPLAIN of a statement that has no query", NULL);
    statement->span = parser_span_from(&parser, statement->span);
    if (!is_at_end(&parser))
        parser_expect(&parser, ";");
    return !parser.has_failed;
}
