#include "io/format/csv/csv_columns.h"

#include "base/file.h"
#include "base/suggest.h"
#include "io/format/csv/csv_table.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"
#include "io/transport/surroundings.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SAMPLED_FILES_MAX = 100 };

/* The types of the first files' columns, added up. */
typedef struct Inference {
    Framing framing;
    const CsvLoader *loader;
    Arena *arena;
    Schema *schema;
    ColumnSurvey *totals;
} Inference;

/* A row of totals waits for what follows it, so only a file's last block can end with one. */
static size_t frame_records(const Framing *framing, Text bytes, const char **damage) {
    const CsvFile *file = (const CsvFile *)framing;
    Text records = {bytes.bytes, scanner_whole_records(bytes, file->rules.dialect)};
    for (size_t start; file->totals != TOTALS_KEEP &&
                       (start = csv_totals_start(records, file->rules.dialect)) < records.length;)
        records.length = start;
    return records.length;
}

static bool refuse_names(const CsvTable *table, const CsvLoader *loader, const char *name,
                         Error *err) {
    const Schema *schema = loader->loader.schema;
    Suggestion near = {.wanted = text_of(name)};
    Buffer names = {0};
    size_t found = 0;
    for (size_t i = 0; i < table->width; i++) {
        suggestion_offer(&near, table->names[i]);
        buffer_printf(&names, "%s%s", i ? ", " : "", table->names[i]);
    }
    for (size_t i = 0; i < schema->count; i++)
        found += csv_table_column(table, schema->fields[i].name) != SIZE_MAX;
    error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" has no column \"%s\"", table->file_name, name);
    suggestion_hint(&near, err);
    if (!found)
        error_hint(err, "to take columns by position, give CSV the option 'header=ignore', or "
                        "'header=false' if the first row is data");
    error_hint(err, "its columns are: %s", buffer_string(&names));
    buffer_free(&names);
    return false;
}

static bool is_positional(const CsvTable *table) {
    return !table->has_header || table->options->header == HEADER_IGNORE;
}

static bool place_columns(const CsvTable *table, const CsvLoader *loader, CsvColumn *columns,
                          Error *err) {
    const Schema *schema = loader->loader.schema;
    for (size_t i = 0; table->width && i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        columns[i].position = is_positional(table) || !name ? i : csv_table_column(table, name);
        if (columns[i].position == SIZE_MAX)
            return refuse_names(table, loader, name, err);
    }
    bool is_guess = !table->has_header && table->options->header == HEADER_GUESS;
    if (!table->width || table->width == schema->count || !(is_guess || loader->is_inferred) ||
        (!is_positional(table) && table->width < schema->count))
        return true;
    error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" has %s%zu column%s, where %s has %zu",
              table->file_name, table->has_header ? "" : "no header and ", table->width,
              table->width == 1 ? "" : "s", loader->is_inferred ? "the first file" : "AS",
              schema->count);
    return error_hint(
        err, loader->is_inferred
                 ? "name the columns that you want with AS"
                 : "to take its first columns all the same, give CSV the option 'header=false'");
}

static void spell_columns(CsvTable *table, const Schema *schema, Zone zone, CsvColumn *columns) {
    ColumnSurvey *surveys = ARENA_ARRAY(&table->arena, ColumnSurvey, table->width);
    for (size_t i = 0; i < schema->count; i++) {
        Type type = schema->fields[i].type;
        if (columns[i].position < table->width)
            surveys[columns[i].position] = (ColumnSurvey){
                type > TYPE_BOOLEAN && type <= TYPE_BYTEARRAY, type == TYPE_BYTEARRAY};
    }
    csv_table_survey(table, zone, surveys);
    for (size_t i = 0; i < schema->count; i++) {
        if (columns[i].position >= table->width)
            continue;
        const ColumnSurvey *survey = &surveys[columns[i].position];
        columns[i].spelling = survey->spelling;
        columns[i].is_respelled = survey->spelling.decimal_mark == ',' &&
                                  type_is_number(column_survey_type(survey, false));
    }
}

static const Framing *fit_file(const Framing *framing, FileHead *head, Context *context) {
    const CsvLoader *loader = CONTAINER_OF(framing, CsvLoader, framing);
    const Schema *schema = loader->loader.schema;
    Span span = loader->loader.spec.location_span;
    CsvFile *file = ARENA_NEW(head->arena, CsvFile);
    file->columns = ARENA_ARRAY(head->arena, CsvColumn, schema->count);
    CsvTable *table = NEW(CsvTable);
    bool ok = csv_table_find(table, head, &loader->options, schema, &context->err) &&
              place_columns(table, loader, file->columns, &context->err);
    if (ok && table->doubtful_line.length)
        ok = context_warn(context, &(Cause){span, "a line", table->doubt, "was skipped"},
                          value_bytearray(table->doubtful_line), NULL, 0);
    if (ok)
        spell_columns(table, schema, context->env->zone, file->columns);
    else
        error_locate(&context->err, span);
    file->framing = *framing;
    file->rules = table->rules;
    file->totals = loader->options.totals;
    file->width = table->width;
    head->first_record = table->first_row;
    csv_table_free(table);
    free(table);
    return ok ? &file->framing : NULL;
}

void csv_columns_init(CsvLoader *loader) {
    loader->framing = (Framing){frame_records, .ending = "\n", .preamble = BYTE_ORDER_MARK,
                                .encoding = loader->options.encoding, .fit = fit_file};
}

static void add_table(Inference *inference, CsvTable *table, Zone zone) {
    Arena *arena = inference->arena;
    if (!inference->schema) {
        inference->schema = schema_new(table->width, arena);
        inference->totals = ARENA_ARRAY(arena, ColumnSurvey, table->width);
        for (size_t i = 0; i < table->width; i++)
            inference->schema->fields[i].name = arena_string(arena, text_of(table->names[i]));
    }
    ColumnSurvey *surveys = ARENA_ARRAY(&table->arena, ColumnSurvey, table->width);
    for (size_t i = 0; i < table->width; i++)
        surveys[i] = (ColumnSurvey){true, true};
    csv_table_survey(table, zone, surveys);
    for (size_t i = 0; i < inference->schema->count; i++) {
        size_t position =
            is_positional(table) ? i : csv_table_column(table, inference->schema->fields[i].name);
        if (position < table->width)
            column_survey_add(&inference->totals[i], &surveys[position], arena);
    }
}

static size_t frame_anything(const Framing *framing, Text bytes, const char **damage) {
    return bytes.length;
}

static const Framing *sample_file(const Framing *framing, FileHead *head, Context *context) {
    Inference *inference = (Inference *)framing;
    CsvTable *table = NEW(CsvTable);
    bool ok =
        csv_table_find(table, head, &inference->loader->options, inference->schema, &context->err);
    if (ok && table->width)
        add_table(inference, table, context->env->zone);
    csv_table_free(table);
    free(table);
    return ok ? framing : NULL;
}

static bool sample(Inference *inference, const Environment *env, Error *err) {
    Context context = {.env = env, .cancelled = surroundings.cancelled};
    BlockSource *source = file_blocks_open_location(
        &inference->loader->loader.spec, &inference->framing, &(ScanRequest){0}, &context);
    if (!source) {
        *err = context.err;
        return false;
    }
    Block block = {0};
    for (size_t size = 0, count = 0; size < FILE_HEAD_SIZE && count < SAMPLED_FILES_MAX &&
                                     source->read(source, &block, &context) == READ_OK;
         size += block.bytes.length)
        count += block.bytes.length > 0;
    source->close(source);
    buffer_free(&block.storage);
    *err = context.err;
    return !context_failed(&context);
}

static bool write_to_copy(void *copy, Text bytes, Error *err) {
    return file_write_all(*(int *)copy, "a copy of standard input", bytes, err);
}

static bool replace_input_with_copy(const Environment *env, Error *err) {
    int copy = file_open_temporary(env->temporary_folder, err);
    if (copy < 0)
        return false;
    bool ok = input_file_pour("-", NULL, write_to_copy, &copy, err);
    lseek(copy, 0, SEEK_SET);
    dup2(copy, STDIN_FILENO);
    close(copy);
    return ok;
}

/* Its start is read twice, which a pipe does not allow. */
static bool sample_standard_input(Inference *inference, const Environment *env, Error *err) {
    if (lseek(STDIN_FILENO, 0, SEEK_CUR) < 0 && !replace_input_with_copy(env, err))
        return false;
    off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    bool ok = sample(inference, env, err);
    lseek(STDIN_FILENO, start, SEEK_SET);
    return ok;
}

static bool sample_location(Inference *inference, const Environment *env, Error *err) {
    const char *location = inference->loader->loader.spec.location;
    struct stat status;
    if (location_is_standard(location))
        return sample_standard_input(inference, env, err);
    if (stat(location, &status) == 0 && S_ISFIFO(status.st_mode)) {
        error_set(err, ERROR_SCRIPT, NO_SPAN,
                  "\"%s\" is a pipe, so CSV cannot look ahead for its columns", location);
        return error_hint(err, "name them with AS, or load standard input as '-'");
    }
    return sample(inference, env, err);
}

static void note_near_miss(CsvLoader *loader, const char *name, const ColumnSurvey *survey,
                           Arena *arena) {
    const size_t *counts = survey->type_counts;
    Type type = column_survey_type(survey, true);
    Text text = survey->first_text;
    bool is_code = text.length && (text.bytes[0] == '0' || text.bytes[0] == '+');
    if (type_is_text(type) || !text.length || is_code ||
        counts[TYPE_LONG] + counts[TYPE_DOUBLE] + counts[TYPE_DATETIME] <
            2 * counts[TYPE_CHARARRAY])
        return;
    Cause cause = {loader->loader.spec.location_span, arena_printf(arena, "\"%s\"", name),
                   cast_problem(type), "so the column is text"};
    ARENA_APPEND(arena, loader->near_misses, loader->near_miss_count,
                 (NearMiss){cause, value_bytearray(text), counts[TYPE_CHARARRAY]});
}

/* Only the script can say whether numbers are dates, and from which start they count. */
static bool settle_serials(CsvLoader *loader, Field *field, SerialLook look, Arena *arena,
                           Error *err) {

    Serials serials = loader->options.spelling.serials;
    if (look != LOOKS_NUMERIC && serials_are_dates(serials))
        field->type = TYPE_DATETIME;
    if (look == LOOKS_NUMERIC || serials != SERIALS_UNKNOWN)
        return true;
    Span span = loader->loader.spec.location_span;
    const char *subject = arena_printf(arena, "\"%s\"", field->name);
    if (look == LOOKS_AND_IS_NAMED_SERIAL) {
        error_set(err, ERROR_DATA, span, "%s seems to hold dates as a spreadsheet's day numbers",
                  subject);
        return error_hint(err, "give CSV the option 'serials=1900' (the usual start), "
                               "'serials=1904' or 'serials=none'");
    }
    Cause cause = {span, subject,
                   "is read as numbers, but may be a spreadsheet's dates; CSV's option "
                   "'serials=1900' or 'serials=none' settles that",
                   .is_general = true};
    ARENA_APPEND(arena, loader->near_misses, loader->near_miss_count,
                 (NearMiss){cause, value_null(), 1});
    return true;
}

bool csv_columns_infer(CsvLoader *loader, const Environment *env, Arena *arena, Error *err) {
    const StorageSpec *spec = &loader->loader.spec;
    Inference inference = {loader->framing, loader, arena};
    inference.framing.frame = frame_anything;
    inference.framing.fit = sample_file;
    if (!sample_location(&inference, env, err))
        return error_locate(err, spec->location_span);
    if (!inference.schema) {
        error_set(err, ERROR_DATA, spec->location_span,
                  "the input is empty, so its columns are not known");
        return error_hint(err, "name them with AS");
    }
    for (size_t i = 0; i < inference.schema->count; i++) {
        Field *field = &inference.schema->fields[i];
        field->type = column_survey_type(&inference.totals[i], false);
        note_near_miss(loader, field->name, &inference.totals[i], arena);
        if (!settle_serials(loader, field, column_survey_look(&inference.totals[i], field->name),
                            arena, err))
            return false;
    }
    loader->loader.schema = inference.schema;
    loader->is_inferred = true;
    return true;
}
