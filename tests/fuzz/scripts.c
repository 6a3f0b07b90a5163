/* The targets whose input is a script. It is planned and never run. */
#include "base/file.h"
#include "hive/parser.h"
#include "hive/variables.h"
#include "io/format/printer.h"
#include "io/transport/location.h"
#include "lexer/lexer.h"
#include "parser/parser.h"
#include "planner/binder.h"
#include "planner/explain.h"
#include "planner/optimizer.h"
#include "shell/hive_script.h"
#include "shell/hive_statement.h"
#include "shell/settings.h"
#include "tests/fuzz/fuzz.h"

static void write_inputs(void) {
    static bool is_done;
    if (is_done)
        return;
    is_done = folder_create("rows/year=2012", &(Error){0});
    write_file("rows/year=2012/part", text_of("k,v,t\na,1,2012-03-04\nb,2.5,\n"));
    write_file("m.macro", text_of("DEFINE m(a, k) RETURNS b { $b = GROUP $a BY $k; };"));
}

static bool redirect(void *data, const char **location, Span span, Error *err) {
    *location = location_is_mongo(*location) ? *location : "rows";
    return true;
}

static void optimize_and_explain(Plan *plan) {
    if (plan->too_deep)
        return;
    optimize(plan, (RuleSet){0});
    Buffer out = {0};
    explain(&out, plan, (ExplainStyle){0});
    buffer_free(&out);
}

static bool bind_statement(Trial *trial, Binder *binder, const Statement *statement, Buffer *out) {
    PlanNode *store = NULL;
    switch (statement->kind) {
    case STATEMENT_COMMAND:
    case STATEMENT_REGISTER: /* It would start Python. */
        return true;
    case STATEMENT_SET:
        return statement->word_count != 2 ||
               settings_set(&trial->env, statement->words[0], statement->words[1], binder->arena,
                            binder->err);
    case STATEMENT_DESCRIBE:
        return binder_describe(binder, statement, out);
    case STATEMENT_STORE:
        store = binder_store(binder, statement);
        break;
    case STATEMENT_DUMP:
    case STATEMENT_PROFILE:
    case STATEMENT_EXPLAIN:
    case STATEMENT_ILLUSTRATE:
        store = binder_dump(binder, statement);
        break;
    default:
        return binder_declare(binder, statement);
    }
    if (store)
        optimize_and_explain(
            plan_new(&store, 1, binder->scalars, binder->scalar_count, binder->env, binder->arena));
    return store != NULL;
}

/* As the REPL does, it goes on after a statement that fails. */
void fuzz_pig(Trial *trial) {
    write_inputs();
    Arena *arena = &trial->arena;
    Error err = {0};
    Parameters parameters = {.arena = arena, .skips_commands = true};
    ParserState parser = {&parameters};
    Script script;
    const Source *source = source_new("script", trial->input, arena, &err);
    if (source)
        parser_is_complete(source->text.bytes);
    if (!source || !(source = parameters_substitute(&parameters, source, &err)) ||
        !parser_parse(&parser, source, &script, &err)) {
        check_error(&err);
        return;
    }
    Binder binder = {arena, &trial->env, &err, .before_load = redirect};
    Buffer out = {0};
    for (size_t i = 0; i < script.count; i++, err.kind = ERROR_NONE)
        if (!bind_statement(trial, &binder, &script.statements[i], &out))
            check_error(&err);
    buffer_free(&out);
}

/* A script, a file of parameters and the value of -p, with a NUL between them. */
void fuzz_parameters(Trial *trial) {
    Arena *arena = &trial->arena;
    Error err = {0};
    Parameters parameters = {.arena = arena, .skips_commands = true};
    Text script = take_until(trial, '\0'), file = take_until(trial, '\0');
    write_file("parameters", file);
    if (!parameters_read_file(&parameters, "parameters", &err))
        check_error(&err);
    if (!settings_read_file(&trial->env, "parameters", arena, &err))
        check_error(&err);
    if (!parameters_assign(&parameters, arena_string(arena, trial->input), &err))
        check_error(&err);

    const Source *source = source_new("script", script, arena, &err);
    if (!source || !(source = parameters_substitute(&parameters, source, &err))) {
        check_error(&err);
        return;
    }
    check_value(value_chararray(source->text), arena);
    assert(strlen(source->text.bytes) == source->text.length);
    for (uint32_t at = 0; at < source->text.length; at += 1 + at / 2)
        check_error(&(Error){ERROR_SCRIPT, {source, at, 1}, "any byte can be shown"});
}

/* A trial stops at binding, so this goes on from there. */
static void plan_query(Trial *trial, Draft *draft, const HiveQuery *query) {
    Arena *arena = &trial->arena;
    Error err = {0};
    Warehouse warehouse = {".", &trial->env, trial->context.cancelled, draft, .holds = {-1}};
    HiveTables tables = {{arena, &trial->env, &err}, &warehouse};
    HiveBinder binder = hive_tables_binder(&tables);
    HiveRelation rows;
    if (!hive_bind_query(&binder, query, &rows))
        return;
    PlanNode *store = plan_node_on(PLAN_STORE, rows.node, rows.node, (ExprList){0}, arena);
    store->storer = printer_new(&(StorageSpec){"-", .schema = store->schema}, arena);
    optimize_and_explain(plan_new(&store, 1, NULL, 0, &trial->env, arena));
}

/* As -c does, on a catalog that is only in memory. */
static void try_hive(Trial *trial, Text script, Draft *draft) {
    Arena *arena = &trial->arena;
    Session session = {arena, &(Options){ACTION_CHECK}, trial->context.cancelled};
    Error *err = &session.err;
    Map variables = {0};
    const Source *source = source_new("script", script, arena, err);
    if (source)
        hive_script_is_complete(source->text.bytes);
    for (const char *at = source ? source->text.bytes : "", *end; *at; at = end + (*end == ';')) {
        if (!(end = hive_statement_end(at)))
            end = text_end(source->text);
        const Source *text = hive_substitute(&(HiveVariables){&variables, &trial->env},
                                             span_between(source, at, end), arena, err);
        HiveStatement statement;
        if (!text || !hive_parse_statement(text, 0, arena, &statement, err) ||
            !hive_statement_run(&(HiveRun){&session, &trial->env, &variables, draft, arena},
                                &statement))
            check_error(err);
        else if (statement.kind == HIVE_STATEMENT_QUERY)
            plan_query(trial, draft, statement.query);
        err->kind = ERROR_NONE;
    }
}

/* Whatever catalog mpig writes, it must be able to read. */
static void check_catalog(const Catalog *catalog, Arena *arena) {
    Buffer text = {0};
    Catalog again;
    Error err;
    if (catalog_format(&text, catalog, "/warehouse", &err)) {
        bool is_read = catalog_parse(buffer_text(&text), "/warehouse", &again, arena, &err);
        assert(is_read && again.tables.count <= catalog->tables.count);
    }
    buffer_free(&text);
}

void fuzz_hive(Trial *trial) {
    write_inputs();
    Draft draft = {&trial->arena, .is_read = true, .is_only_checked = true};
    try_hive(trial, trial->input, &draft);
    check_catalog(&draft.catalog, &trial->arena);
}

void fuzz_catalog(Trial *trial) {
    Arena *arena = &trial->arena;
    Draft draft = {arena, .is_read = true, .is_only_checked = true};
    Error err = {0};
    if (!catalog_parse(trial->input, "/warehouse", &draft.catalog, arena, &err)) {
        check_error(&err);
        return;
    }
    check_catalog(&draft.catalog, arena);
    for (size_t i = draft.catalog.tables.count; i-- > 0;) {
        const char *name = draft.catalog.tables.entries[i].key.bytes;
        const char *script = "DESCRIBE FORMATTED `%1$s`; SHOW PARTITIONS `%1$s`; SELECT * FROM "
                             "`%1$s`; INSERT INTO `%1$s` SELECT * FROM `%1$s`";
        try_hive(trial, text_of(arena_printf(arena, script, name)), &draft);
    }
}
