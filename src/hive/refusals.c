/* refusals.c: the parts of HiveQL that mpig does not support, by the words that start them. */
#include "hive/grammar.h"

typedef struct Refusal {
    const char *phrases; /* With commas between. Of two that start alike, the longer comes first. */
    const char *hint;
    const char *name; /* If the phrase itself is no good as one. */
} Refusal;

#define REFUSALS(...) ((const Refusal[]){__VA_ARGS__, {0}})

static const char one_database[] = "a warehouse is one database; --warehouse picks another";
static const char by_union[] = "write UNION ALL of one query for each grouping";

static const Refusal *const refusals[] = {
    [HIVE_AT_STATEMENT] = REFUSALS(
        {"CREATE VIEW,CREATE OR REPLACE VIEW,CREATE MATERIALIZED VIEW,ALTER VIEW,DROP VIEW,"
         "ALTER MATERIALIZED VIEW,DROP MATERIALIZED VIEW",
         "name the query with WITH, or keep its rows with CREATE TABLE ... AS"},
        {"CREATE DATABASE,CREATE SCHEMA,ALTER DATABASE,ALTER SCHEMA,DROP DATABASE,DROP SCHEMA,"
         "SHOW DATABASES,SHOW SCHEMAS,DESCRIBE DATABASE,DESCRIBE SCHEMA,DESC DATABASE,DESC SCHEMA",
         one_database},
        {"CREATE FUNCTION,CREATE TEMPORARY FUNCTION,DROP FUNCTION,DROP TEMPORARY FUNCTION,RELOAD",
         "mpig runs no Java; a Pig script can read the table with HCatLoader, and call Python"},
        {"CREATE TEMPORARY TABLE,CREATE TEMPORARY EXTERNAL TABLE",
         "name the query with WITH, or DROP an ordinary table afterwards"},
        {"LOAD DATA", "CREATE EXTERNAL TABLE ... LOCATION reads files where they are"},
        {"UPDATE,DELETE FROM,MERGE INTO,TRUNCATE TABLE,TRUNCATE",
         "INSERT OVERWRITE replaces a table's rows"},
        {"SHOW COLUMNS,SHOW CREATE TABLE,SHOW TBLPROPERTIES,SHOW TABLE EXTENDED",
         "DESCRIBE shows a table"},
        {"!", NULL, "a shell command"},
        {"CREATE TEMPORARY MACRO,DROP TEMPORARY MACRO,CREATE TRANSACTIONAL TABLE,CREATE ROLE,"
         "DROP ROLE,SET ROLE,GRANT,REVOKE,ANALYZE TABLE,EXPORT TABLE,IMPORT,LOCK,UNLOCK,"
         "START TRANSACTION,COMMIT,ROLLBACK,ABORT,KILL QUERY,REPL,PREPARE,EXECUTE,RESET,SOURCE,DFS,"
         "ADD FILE,ADD FILES,ADD ARCHIVE,ADD ARCHIVES,LIST,DELETE,COMPILE,DESCRIBE FUNCTION,"
         "DESC FUNCTION,SHOW FUNCTIONS,SHOW VIEWS,SHOW MATERIALIZED VIEWS,SHOW LOCKS,SHOW CONF,"
         "SHOW GRANT,SHOW ROLE,SHOW ROLES,SHOW CURRENT ROLES,SHOW PRINCIPALS,SHOW TRANSACTIONS,"
         "SHOW COMPACTIONS"}),
    [HIVE_AT_COLUMN] = REFUSALS({"NOT NULL,PRIMARY KEY,FOREIGN KEY,CONSTRAINT"},
                                {"UNIQUE (", NULL, "UNIQUE"}, {"CHECK (", NULL, "CHECK"}),
    [HIVE_AT_TABLE_CLAUSE] = REFUSALS({"CLUSTERED BY,SKEWED BY,STORED AS DIRECTORIES"}),
    [HIVE_AT_EXPLAIN] =
        REFUSALS({"FORMATTED,ANALYZE,AST,AUTHORIZATION,CBO,DEPENDENCY,LOCKS,LOGICAL,VECTORIZATION",
                  NULL, "this kind of EXPLAIN"}),
    [HIVE_AT_OPERAND] =
        REFUSALS({"( SELECT,( WITH,ALL ( SELECT,ANY ( SELECT,SOME ( SELECT",
                  "join the subquery in FROM", "a subquery in an expression"},
                 {"EXISTS (", "join the subquery in FROM", "EXISTS"},
                 {"TRANSFORM (", "a Pig script can read the table with HCatLoader, and STREAM it",
                  "TRANSFORM"},
                 {"TRIM ( BOTH,TRIM ( LEADING,TRIM ( TRAILING",
                  "regexp_replace removes any characters", "TRIM with FROM"},
                 {"GROUPING__ID", by_union}, {"GROUPING (", by_union, "GROUPING"}),
    [HIVE_AT_OPERATOR] =
        REFUSALS({"OVER,IGNORE NULLS,RESPECT NULLS", NULL, "a window function (OVER)"},
                 {"IN ( SELECT,NOT IN ( SELECT,IN ( WITH,NOT IN ( WITH",
                  "join the subquery in FROM", "a subquery after IN"},
                 {"LIKE ANY,LIKE ALL", "join several LIKEs with OR or AND"},
                 {"FILTER ( WHERE", "give the aggregate CASE WHEN ... THEN ... END", "FILTER"},
                 {"WITHIN GROUP"}),
    [HIVE_AT_GROUP_KEY] = REFUSALS({"ROLLUP (", by_union, "ROLLUP"}, {"CUBE (", by_union, "CUBE"},
                                   {"GROUPING SETS,WITH ROLLUP,WITH CUBE", by_union}),
    [HIVE_AT_TABLE] = REFUSALS({"UNIQUEJOIN,LATERAL TABLE"},
                               {"TABLE (", "use LATERAL VIEW explode", "a table function"}),
    [HIVE_AT_QUERY_CLAUSE] = REFUSALS(
        {"LEFT SEMI JOIN,SEMI JOIN", "join with SELECT DISTINCT of the other table's keys"},
        {"LEFT ANTI JOIN,ANTI JOIN", "use LEFT JOIN, and keep the rows whose other key IS NULL"},
        {"NATURAL", "name the columns with USING", "NATURAL JOIN"},
        {"SORT BY,CLUSTER BY,DISTRIBUTE BY", "ORDER BY sorts all the rows"},
        {"TABLESAMPLE", "WHERE rand() < 0.1 keeps a tenth of the rows"},
        {"INTERSECT,EXCEPT,MINUS", "use a join"}, {"WINDOW,QUALIFY,OFFSET"}),
};

void hive_refuse(Parser *parser, Span span, const char *name, const char *hint) {
    if (parser_fail(parser, span, "%s is not supported", name) && hint)
        error_hint(parser->err, "%s", hint);
}

typedef struct Match {
    const Refusal *refusal; /* NULL if there is none. */
    Text phrase;
    Span span;
} Match;

static Match find_refusal(Token first, HivePlace place) {
    for (const Refusal *refusal = refusals[place]; refusal->phrases; refusal++) {
        for (const char *at = refusal->phrases; *at; at += *at == ',') {
            Text phrase = {at, strcspn(at, ",")};
            Span span = hive_match_phrase(first, phrase);
            if (span.source)
                return (Match){refusal, phrase, span};
            at = text_end(phrase);
        }
    }
    return (Match){0};
}

bool hive_is_refused_at(Token first, HivePlace place) {
    return find_refusal(first, place).refusal != NULL;
}

void hive_refuse_at(Parser *parser, HivePlace place) {
    Match match = find_refusal(parser->token, place);
    const Refusal *refusal = match.refusal;
    if (refusal)
        hive_refuse(parser, match.span,
                    refusal->name ? refusal->name : arena_string(parser->arena, match.phrase),
                    refusal->hint);
}
