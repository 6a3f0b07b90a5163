/* parse_table.c: CREATE TABLE, and the clauses that describe a table's storage and partitions. */
#include "hive/grammar.h"

/* column = name type ("COMMENT" string)? */
static HiveColumn parse_column_definition(Parser *parser) {
    static const char *const constraints[] = {"UNIQUE", "DEFAULT", "CHECK", "REFERENCES", NULL};
    hive_refuse_at(parser, HIVE_AT_COLUMN);
    HiveWord name = hive_parse_any_word(parser, "a column's name");
    HiveColumn column = {name.text, hive_parse_type(parser), .span = name.span};
    if (parser_accept(parser, "COMMENT"))
        column.comment = hive_parse_string(parser, "a comment").text;
    hive_refuse_at(parser, HIVE_AT_COLUMN);
    if (token_is_any(parser->token, constraints))
        hive_refuse(parser, parser->token.span, "a constraint", NULL);
    return column;
}

/* columns = "(" column ("," column)* ")" */
static HiveColumns parse_column_definitions(Parser *parser) {
    HiveColumns columns = {0};
    Token opener = parser->token;
    parser_expect(parser, "(");
    do
        ARENA_APPEND(parser->arena, columns.at, columns.count, parse_column_definition(parser));
    while (parser_accept(parser, ","));
    parser_close(parser, opener);
    return columns;
}

/* properties = "(" string "=" string ("," string "=" string)* ")" */
static HiveProperties parse_properties(Parser *parser) {
    HiveProperties properties = {0};
    Token opener = parser->token;
    parser_expect(parser, "(");
    do {
        HiveProperty property = {hive_parse_string(parser, "a property's name")};
        parser_expect(parser, "=");
        property.value = hive_parse_string(parser, "a value");
        ARENA_APPEND(parser->arena, properties.at, properties.count, property);
    } while (parser_accept(parser, ","));
    parser_close(parser, opener);
    return properties;
}

/* Hive wants a table's clauses in one order. Any will do here, but each may come only once. */
static bool accept_once(Parser *parser, const char *phrase, bool was_given) {
    Span first = parser->token.span;
    if (!hive_accept(parser, phrase))
        return false;
    if (was_given)
        parser_fail(parser, parser_span_from(parser, first), "%s is given twice", phrase);
    return true;
}

static bool parse_string_clause(Parser *parser, const char *phrase, const char *what,
                                HiveWord *value) {
    if (!accept_once(parser, phrase, value->text))
        return false;
    *value = hive_parse_string(parser, what);
    return true;
}

static bool parse_delimiter(Parser *parser, HiveFormatClause *format) {
    const char *what = "a character";
    return parse_string_clause(parser, "FIELDS TERMINATED BY", what, &format->field_end) ||
           parse_string_clause(parser, "ESCAPED BY", what, &format->escape) ||
           parse_string_clause(parser, "COLLECTION ITEMS TERMINATED BY", what, &format->item_end) ||
           parse_string_clause(parser, "MAP KEYS TERMINATED BY", what, &format->key_end) ||
           parse_string_clause(parser, "LINES TERMINATED BY", what, &format->line_end) ||
           parse_string_clause(parser, "NULL DEFINED AS", "text", &format->null_text);
}

/* row_format = "DELIMITED" delimiter* | "SERDE" string */
static void parse_row_format(Parser *parser, HiveFormatClause *format) {
    format->is_delimited = parser_accept(parser, "DELIMITED");
    if (format->is_delimited) {
        while (parse_delimiter(parser, format))
            continue;
    } else if (!parse_string_clause(parser, "SERDE", "a class", &format->serde)) {
        parser_expected(parser, "DELIMITED or SERDE");
    }
}

/* stored = "BY" string | "AS" ("INPUTFORMAT" string "OUTPUTFORMAT" string | word) */
static void parse_stored(Parser *parser, HiveFormatClause *format) {
    if (parse_string_clause(parser, "BY", "a class", &format->handler))
        return;
    if (!parser_accept(parser, "AS"))
        parser_expected(parser, "AS or BY");
    if (!parse_string_clause(parser, "INPUTFORMAT", "a class", &format->input_format))
        format->stored_as = hive_parse_any_word(parser, "a format, such as TEXTFILE");
    else if (!parse_string_clause(parser, "OUTPUTFORMAT", "a class", &format->output_format))
        parser_expected(parser, "OUTPUTFORMAT");
}

/* format_clause = "ROW" "FORMAT" row_format | "STORED" stored | "WITH" "SERDEPROPERTIES" properties
 */
static bool parse_format_clause(Parser *parser, HiveFormatClause *format) {
    bool is_stored = format->handler.text || format->stored_as.text || format->input_format.text;
    if (accept_once(parser, "ROW FORMAT", format->is_delimited || format->serde.text))
        parse_row_format(parser, format);
    else if (accept_once(parser, "STORED", is_stored))
        parse_stored(parser, format);
    else if ((format->serde.text || format->handler.text) &&
             accept_once(parser, "WITH SERDEPROPERTIES", format->serde_properties.count))
        format->serde_properties = parse_properties(parser);
    else
        return false;
    return true;
}

HiveFormatClause hive_parse_format(Parser *parser) {
    HiveFormatClause format = {0};
    while (parse_format_clause(parser, &format))
        continue;
    return format;
}

/* table_clause = "PARTITIONED" "BY" columns | "TBLPROPERTIES" properties | "COMMENT" string |
 *                "LOCATION" string | format_clause */
static bool parse_table_clause(Parser *parser, HiveCreateTable *create) {
    hive_refuse_at(parser, HIVE_AT_TABLE_CLAUSE);
    if (accept_once(parser, "PARTITIONED BY", create->partition_columns.count))
        create->partition_columns = parse_column_definitions(parser);
    else if (accept_once(parser, "TBLPROPERTIES", create->properties.count))
        create->properties = parse_properties(parser);
    else
        return parse_string_clause(parser, "COMMENT", "a comment", &create->comment) ||
               parse_string_clause(parser, "LOCATION", "a location", &create->location) ||
               parse_format_clause(parser, &create->format);
    return true;
}

static void check_column_names(Parser *parser, const HiveCreateTable *create) {
    HiveColumns all = {0};
    for (size_t i = 0; i < create->columns.count; i++)
        ARENA_APPEND(parser->arena, all.at, all.count, create->columns.at[i]);
    for (size_t i = 0; i < create->partition_columns.count; i++)
        ARENA_APPEND(parser->arena, all.at, all.count, create->partition_columns.at[i]);
    if (!parser->has_failed && !hive_columns_check_names(all, parser->err))
        parser_stop(parser);
}

/* create_table = "EXTERNAL"? "TABLE" ("IF" "NOT" "EXISTS")? table_name
 *                (columns | "LIKE" table_name)? table_clause* ("AS" query)? */
void hive_parse_create_table(Parser *parser, HiveStatement *statement) {
    HiveCreateTable *create = &statement->create;
    statement->kind = HIVE_STATEMENT_CREATE_TABLE;
    create->is_external = parser_accept(parser, "EXTERNAL");
    parser_expect(parser, "TABLE");
    statement->is_optional = hive_accept(parser, "IF NOT EXISTS");
    statement->table = hive_parse_table_name(parser);
    if (token_is(parser->token, "("))
        create->columns = parse_column_definitions(parser);
    else if (parser_accept(parser, "LIKE"))
        create->like = hive_parse_table_name(parser);
    while (parse_table_clause(parser, create))
        continue;
    check_column_names(parser, create);
    if (!parser_accept(parser, "AS"))
        return;
    if (create->columns.count || create->like.name.text)
        parser_fail(parser, parser->previous.span,
                    "a table that is made AS a query takes its columns from that query");
    statement->query = hive_parse_query(parser);
}

/* partition_value = ("DATE" | "TIMESTAMP")? string | "-"? number | "TRUE" | "FALSE" */
static HiveWord parse_partition_value(Parser *parser) {
    Span first = parser->token.span;
    if (parser_accept(parser, "DATE") || parser_accept(parser, "TIMESTAMP") ||
        parser->token.kind == TOKEN_STRING)
        return hive_parse_string(parser, "a value");
    const char *sign = parser_accept(parser, "-") ? "-" : "";
    if (parser->token.kind != TOKEN_NUMBER && !token_is(parser->token, "TRUE") &&
        !token_is(parser->token, "FALSE"))
        parser_expected(parser, "a string or a number");
    const char *text = hive_name_text(token_text(parser_advance(parser)), parser->arena);
    return (HiveWord){arena_printf(parser->arena, "%s%s", sign, text),
                      parser_span_from(parser, first)};
}

/* partition = "PARTITION" "(" entry ("," entry)* ")"      entry = name ("=" partition_value)? */
HivePartitionClause hive_parse_partition(Parser *parser, bool may_be_dynamic) {
    static const char *const ranges[] = {"<", "<=", ">", ">=", "!=", "<>", NULL};
    HivePartitionClause clause = {.span = parser->token.span};
    parser_expect(parser, "PARTITION");
    Token opener = parser->token;
    parser_expect(parser, "(");
    do {
        HivePartitionValue entry = {hive_parse_any_word(parser, "a partition column's name")};
        if (token_is_any(parser->token, ranges))
            hive_refuse(parser, parser->token.span, "a range of partitions", NULL);
        if (parser_accept(parser, "="))
            entry.value = parse_partition_value(parser);
        else if (!may_be_dynamic)
            parser_expect(parser, "=");
        ARENA_APPEND(parser->arena, clause.at, clause.count, entry);
    } while (parser_accept(parser, ","));
    parser_close(parser, opener);
    clause.span = parser_span_from(parser, clause.span);
    return clause;
}
