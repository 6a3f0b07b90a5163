#include "shell/hive_statement.h"

#include "base/redact.h"
#include "base/waiting.h"
#include "data/hive_value.h"
#include "hive/variables.h"
#include "io/format/printer.h"
#include "io/warehouse/table_form.h"
#include "shell/inspect.h"
#include "shell/report.h"
#include "shell/segment.h"
#include "shell/settings.h"

typedef struct Step {
    HiveRun run;
    const HiveStatement *statement;
    HiveTables tables;
    bool is_trial;
} Step;

static void warn(Span span, const char *message) {
    report_note(span, "warning", message);
}

static bool print(const Step *step, bool ok, Buffer *text) {
    Fact outcome = {"the printing", .err = &step->run.session->err};
    ok = ok && (step->is_trial ||
                fact_end(&outcome, fact_begin(&outcome) && report_output(text, outcome.err)));
    buffer_free(text);
    return ok;
}

static bool explain_stores(const Step *step, PlanNode *const *stores, size_t count) {
    return step->is_trial || journal_is_replaying() ||
           inspect_stores(step->run.session, &(Statement){STATEMENT_EXPLAIN, step->statement->span},
                          stores, count);
}

/* Hive's own format has text for a null. The others show one in their own way. */
static const Expr *shown_value(const HiveContext *context, HiveExpr value, Format format,
                               Span span) {
    HiveKind kind = value.type->kind;
    bool is_alike = kind == HIVE_STRING || (kind <= HIVE_DOUBLE && kind != HIVE_DECIMAL);
    if (format == FORMAT_JSON || (format != FORMAT_HIVE && is_alike))
        return value.expr;
    const Expr *printed = hive_printed(context, value, span).expr;
    if (!printed || format == FORMAT_HIVE)
        return printed;
    Arena *arena = context->arena;
    return expr_if(arena, expr_logic(arena, EXPR_IS_NULL, value.expr),
                   expr_null(arena, printed->field), printed);
}

static PlanNode *bind_printing(const HiveContext *context, const HiveRelation *rows, Span span) {
    static const char *const with_header[] = {"header"};
    Arena *arena = context->arena;
    Format format = format_chosen(context->env, FORMAT_HIVE);
    bool has_header = false;
    ExprList values = {0};
    for (size_t i = 0; i < rows->columns.count; i++) {
        const Expr *value =
            shown_value(context, hive_relation_column(rows, i, span, arena), format, span);
        if (!value)
            return NULL;
        expr_list_add(
            &values,
            expr_with_field(arena, value, field_named(value->field, rows->columns.at[i].name)),
            arena);
    }
    const PlanNode like = {.span = span};
    PlanNode *shown = plan_node_on(PLAN_PROJECT, &like, rows->node, values, arena);
    const DocumentForm *documents =
        format == FORMAT_JSON
            ? table_document_form(&(Table){.storage = STORAGE_BSON, .columns = rows->columns},
                                  false, arena, context->err)
            : NULL;
    if ((format == FORMAT_JSON && !documents) ||
        !environment_flag(context->env, "hive.cli.print.header", &has_header, context->err))
        return NULL;
    PlanNode *node = plan_node_on(PLAN_STORE, &like, shown, (ExprList){0}, arena);
    node->storer = printer_new(
        &(StorageSpec){.location = "-",
                       .options = with_header,
                       .option_count = has_header && format == FORMAT_HIVE,
                       .schema = documents ? document_form_schema(documents) : shown->schema,
                       .span = span},
        arena);
    return node;
}

static bool run_query(Step *step) {
    Session *session = step->run.session;
    HiveBinder binder = hive_tables_binder(&step->tables);
    HiveRelation rows;
    PlanNode *node = hive_bind_query(&binder, step->statement->query, &rows)
                         ? bind_printing(&step->tables.context, &rows, step->statement->span)
                         : NULL;
    if (!node || step->statement->is_explained)
        return node && explain_stores(step, &node, 1);
    int64_t began = monotonic_microseconds();
    if (step->is_trial || !segment_dump(session, node))
        return step->is_trial;
    if (session->hive.report_time)
        session->hive.report_time(session, 0, monotonic_microseconds() - began);
    return true;
}

/* A rehearsal computes an INSERT again, into a temporary folder, once its table is needed. */
static bool catch_up(void *data, const char *table, Error *err) {
    Step *step = data;
    Session *session = step->run.session;
    HiveWrites *rehearsed = &session->hive.rehearsed;
    HiveStatementKind kind = step->statement->kind;
    for (size_t i = 0; i < rehearsed->count; i++) {
        HiveWrite write = rehearsed->at[i];
        const Table *target = write.target.table;
        bool is_its_index =
            target && target->indexed_table && strcmp(target->indexed_table, table) == 0;
        if (!target || (strcmp(target->name, table) != 0 &&
                        !(is_its_index && kind == HIVE_STATEMENT_DROP_TABLE)))
            continue;
        rehearsed->at[i].target.table = NULL;
        if (kind == HIVE_STATEMENT_DROP_TABLE ||
            (kind == HIVE_STATEMENT_DROP_INDEX && target->index_name))
            continue;
        if (target->storage == STORAGE_MONGO) {
            hive_warn(&step->tables, step->statement->span,
                      "\"%s\" is read as it is now, which line %zu would have changed", table,
                      span_position(write.target.span).line);
            continue;
        }
        write.target.warehouse = step->tables.warehouse;
        PlanNode *node =
            (write.target.rehearsal_folder = rehearsal_folder(&session->rehearsal, err))
                ? hive_write_node(&write, session->arena, err)
                : NULL;
        if (!node || !segment_store_aside(session, node))
            return false;
    }
    return true;
}

static bool guard_timestamps(Environment *env, HiveWrites writes, Error *err) {
    bool may_cut = false;
    if (!environment_flag(env, CUT_TIMESTAMPS_KEY, &may_cut, err))
        return false;
    for (size_t i = 0; !may_cut && i < writes.count; i++) {
        const Table *table = writes.at[i].target.table;
        const HiveType own = {HIVE_STRUCT, .fields = table->columns},
                       keys = {HIVE_STRUCT, .fields = table->partition_columns};
        env->refuses_cut_timestamps |=
            hive_type_holds(&own, HIVE_TIMESTAMP) || hive_type_holds(&keys, HIVE_TIMESTAMP);
    }
    return true;
}

static bool replaces_what_is_read(const TableWrite *write) {
    return write->mode != WRITE_APPEND && write->table->storage != STORAGE_MONGO &&
           warehouse_is_holding(write->warehouse, write->table->name);
}

static bool claim_tables(HiveWrites writes, Error *err) {
    bool keeps_any = false;
    for (size_t i = 0; i < writes.count; i++)
        keeps_any |= replaces_what_is_read(&writes.at[i].target);
    for (size_t i = 0; keeps_any && i < writes.count; i++) {
        const TableWrite *write = &writes.at[i].target;
        if (!warehouse_claim(write->warehouse, write->table->name, replaces_what_is_read(write),
                             err))
            return error_locate(err, write->span);
    }
    return true;
}

static bool run_stores(Step *step, HiveWrites writes, PlanNode *const *nodes) {
    Session *session = step->run.session;
    int64_t began = monotonic_microseconds();
    bool ok = claim_tables(writes, &session->err);
    for (size_t i = 0; ok && i < writes.count; i++)
        ok = segment_add(session, nodes[i]);
    ok = ok && segment_end(session);
    session->pending_count = 0;
    for (size_t i = 0; ok && step->run.draft && i < writes.count; i++)
        ARENA_APPEND(session->arena, session->hive.rehearsed.at, session->hive.rehearsed.count,
                     writes.at[i]);
    if (ok && writes.count && session->hive.report_time)
        session->hive.report_time(session, writes.count, monotonic_microseconds() - began);
    return ok;
}

static bool run_writes(Step *step,
                       bool (*bind)(HiveTables *, const HiveStatement *, HiveWrites *)) {
    const HiveContext *context = &step->tables.context;
    const HiveStatement *statement = step->statement;
    HiveWrites writes = {0};
    if (!bind(&step->tables, statement, &writes) ||
        !guard_timestamps(step->run.env, writes, context->err))
        return false;
    PlanNode **nodes = ARENA_ARRAY(context->arena, PlanNode *, writes.count + 1);
    for (size_t i = 0; i < writes.count; i++)
        if (!(nodes[i] = hive_write_node(&writes.at[i], context->arena, context->err)))
            return false;
    if (statement->is_explained)
        return explain_stores(step, nodes, writes.count);
    bool adds_table = statement->kind == HIVE_STATEMENT_CREATE_TABLE && writes.count &&
                      !writes.at->target.creates;
    return (step->is_trial || run_stores(step, writes, nodes)) &&
           (!adds_table || hive_add_table(&step->tables, statement, writes.at->target.table));
}

static bool show_settings(const Step *step) {
    const char *name = step->statement->name.text;
    const Map *settings = &step->run.env->settings;
    Buffer text = {0};
    for (size_t i = 0; (!name || strcmp(name, "-v") == 0) && i < settings->count; i++)
        buffer_printf(&text, "%s=%s\n", settings->entries[i].key.bytes,
                      name_is_of_secret(settings->entries[i].key.bytes)
                          ? "***"
                          : (const char *)settings->entries[i].value);
    const char *value =
        name ? hive_variable(&(HiveVariables){step->run.variables, step->run.env}, name) : NULL;
    if (name && strcmp(name, "-v") != 0)
        buffer_printf(&text, "%s%s%s\n", name, value ? "=" : " is undefined", value ? value : "");
    return print(step, true, &text);
}

static bool set(const Step *step) {
    const HiveRun *run = &step->run;
    Text name = text_of(step->statement->name.text);
    const char *value = step->statement->text.text, *colon = strchr(name.bytes, ':');
    if (text_starts_with(name, "env:"))
        return error_set(&run->session->err, ERROR_SCRIPT, step->statement->name.span,
                         "a variable of the environment cannot be set");
    if (text_starts_with(name, "hivevar:")) {
        map_put(run->variables, text_of(colon + 1), value, run->arena);
        return true;
    }
    return settings_set(run->env, text_starts_with(name, "hiveconf:") ? colon + 1 : name.bytes,
                        value, run->arena, &run->session->err);
}

static bool carry_out(Step *step) {
    static bool (*const alterations[HIVE_STATEMENT_KIND_COUNT])(HiveTables *,
                                                                const HiveStatement *) = {
        [HIVE_STATEMENT_DROP_TABLE] = hive_drop_table,
        [HIVE_STATEMENT_ADD_PARTITIONS] = hive_add_partitions,
        [HIVE_STATEMENT_DROP_PARTITIONS] = hive_drop_partitions,
        [HIVE_STATEMENT_REPAIR_TABLE] = hive_repair_table,
        [HIVE_STATEMENT_CREATE_INDEX] = hive_create_index,
        [HIVE_STATEMENT_DROP_INDEX] = hive_drop_index,
    };
    const HiveStatement *statement = step->statement;
    Buffer text = {0};
    switch (statement->kind) {
    case HIVE_STATEMENT_EMPTY:
    case HIVE_STATEMENT_ADD_JAR:
        return true;
    case HIVE_STATEMENT_QUERY:
        return run_query(step);
    case HIVE_STATEMENT_INSERT:
        return run_writes(step, hive_bind_inserts);
    case HIVE_STATEMENT_REBUILD_INDEX:
        return run_writes(step, hive_bind_rebuild);
    case HIVE_STATEMENT_CREATE_TABLE:
        return statement->query ? run_writes(step, hive_bind_create_as)
                                : hive_create_table(&step->tables, statement);
    case HIVE_STATEMENT_SET:
        return statement->text.text ? set(step) : show_settings(step);
    case HIVE_STATEMENT_USE:
        return hive_check_database(statement->name, step->tables.context.err);
    case HIVE_STATEMENT_QUIT:
        step->run.session->has_quit = !step->is_trial;
        return true;
    default:
        return alterations[statement->kind]
                   ? alterations[statement->kind](&step->tables, statement)
                   : print(step, hive_show(&step->tables, statement, &text), &text);
    }
}

bool hive_statement_run(const HiveRun *run, const HiveStatement *statement) {
    Error *err = &run->session->err;
    Arena own = {0}, *arena = run->draft ? run->arena : &own; /* A draft keeps parts of it. */
    Warehouse warehouse;
    Step step = {*run,
                 statement,
                 {{arena, run->env, err}, &warehouse, .data = &step},
                 run->draft && run->draft->is_only_checked};
    run->env->refuses_cut_timestamps = false;
    step.tables.warn = step.is_trial || journal_is_replaying() ? NULL : warn;
    step.tables.before_use = run->draft && !step.is_trial ? catch_up : NULL;
    bool ok = warehouse_open(&warehouse, run->env, run->session->cancelled, arena, err);
    warehouse.draft = run->draft;
    ok = ok && carry_out(&step);
    warehouse_release(&warehouse);
    arena_free(&own);
    if (!ok && statement->kind == HIVE_STATEMENT_REBUILD_INDEX &&
        err->span.source != statement->span.source)
        err->span = NO_SPAN; /* That of its query, which has gone. */
    return ok || error_locate(err, statement->span);
}
