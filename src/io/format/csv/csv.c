/* Piggybank's CSVExcelStorage and CSVLoader, and the storing side of CSV(). */
#include "io/format/csv/csv.h"

#include "io/format/options.h"
#include "io/storage_class.h"
#include "io/transport/file_storer.h"

typedef struct CsvStorer {
    FileStorer file;
    RowLayout layout;
    Protection protection;
    char delimiter;
    const Value **names; /* The columns of the header's one row, or NULL. */
    bool writes_mark;
} CsvStorer;

typedef struct ExcelOptions {
    char delimiter;
    bool is_single_line, skips_header, writes_header, keeps_formulas;
    const char *line_break;
} ExcelOptions;

static bool add_header(const FileStorer *file, Buffer *out, Context *context) {
    const CsvStorer *storer = (const CsvStorer *)file;
    const Schema *schema = file->storer.spec.schema;
    if (storer->writes_mark)
        buffer_add(out, BYTE_ORDER_MARK);
    if (storer->names)
        delimited_add_rows(out, &storer->layout, schema, &(Batch){1, schema->count, storer->names},
                           0, 1);
    return true;
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    delimited_add_rows(out, &((const CsvStorer *)file)->layout, file->storer.spec.schema, batch, 0,
                       batch->count);
    return true;
}

static bool is_all_null(const Batch *batch, size_t row, bool holds_tuples) {
    Value first = batch->columns[0][row];
    if (holds_tuples && first.is_encoded)
        return false;
    size_t width = holds_tuples ? first.length : batch->width, i = 0;
    while (i < width &&
           value_is_null(holds_tuples ? value_items(first, NULL).at[i] : batch->columns[i][row]))
        i++;
    return i == width;
}

/* Nothing tells a row of nulls from the empty rows that CSV() passes over. */
static bool encode_and_check(const FileStorer *file, const Batch *batch, Buffer *out,
                             Context *context) {
    Cause cause = {file->storer.spec.location_span, "every field", "is null",
                   "CSV() will skip that when it loads"};
    for (size_t row = 0; row < batch->count; row++) {
        if (is_all_null(batch, row, !file->storer.spec.schema) &&
            !context_warn(context, &cause, value_null(), batch, row))
            return false;
    }
    return encode(file, batch, out, context);
}

static CsvStorer *new_storer(const StorageSpec *spec, char delimiter, Protection protection,
                             Arena *arena) {
    CsvStorer *storer = ARENA_NEW(arena, CsvStorer);
    file_storer_init(&storer->file, spec);
    storer->file.encode = encode;
    storer->file.add_header = add_header;
    storer->delimiter = delimiter;
    storer->protection = protection;
    const char *end = protection.line_break ? protection.line_break : "\n";
    storer->layout =
        (RowLayout){text_of(""), {&storer->delimiter, 1}, text_of(end), &storer->protection};
    return storer;
}

/* A name loses the "alias::" that a script could leave out too. */
static const char *plain_name(const Schema *schema, const NameIndex *names, size_t column,
                              Arena *arena) {
    const char *name = schema->fields[column].name;
    if (!name)
        return arena_printf(arena, "column_%zu", column + 1);
    const char *plain = name_unqualified(name);
    size_t found;
    return schema_find_indexed(schema, names, plain, &found) == SCHEMA_FOUND && found == column
               ? plain
               : name;
}

static void set_names(CsvStorer *storer, bool are_plain, Arena *arena) {
    const Schema *schema = storer->file.storer.spec.schema;
    if (!schema)
        return;
    NameIndex names = schema_index(schema, arena);
    storer->names = ARENA_ARRAY(arena, const Value *, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const char *name =
            are_plain ? plain_name(schema, &names, i, arena) : schema->fields[i].name;
        Value cell = name ? value_chararray(text_of(name)) : value_null();
        storer->names[i] = arena_copy(arena, &cell, sizeof cell);
    }
}

static const Storer *csv_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                    Error *err) {
    CsvOptions options;
    if (!csv_options_parse(spec, true, arena, &options, err))
        return NULL;
    if (!spec->schema && options.header <= HEADER_YES && !spec->is_only_checked) {
        error_set(err, ERROR_SCRIPT, spec->function_span,
                  "CSV needs names for its header, but the relation has no schema");
        error_hint(err, "name the fields with AS, or give CSV the option 'header=false'");
        return NULL;
    }
    Protection protection = {!options.keeps_formulas, .quotes_blanks = true};
    if (!spec->schema || spec->schema->count == 1 || options.header > HEADER_YES)
        protection.separators = CSV_SEPARATORS; /* No header will show which is meant. */
    CsvStorer *storer =
        new_storer(spec, (char)(options.delimiter ? options.delimiter : ','), protection, arena);
    storer->file.encode = encode_and_check;
    storer->writes_mark = options.writes_mark;
    if (options.header <= HEADER_YES)
        set_names(storer, true, arena);
    return &storer->file.storer;
}

const Storer *csv_printer_new(const StorageSpec *spec, char delimiter, Arena *arena) {
    CsvStorer *storer = new_storer(
        spec, delimiter, (Protection){.guards_formulas = true, .quotes_blanks = true}, arena);
    set_names(storer, true, arena);
    return &storer->file.storer;
}

/* Gives the argument's place in `choices`, which ends with NULL, or -1 if it was left out. */
static bool choose(const StorageSpec *spec, size_t index, const char *const *choices, int *choice,
                   Error *err) {
    *choice = -1;
    if (index >= spec->option_count)
        return true;
    for (*choice = 0; choices[*choice]; ++*choice)
        if (text_is_word(text_of(spec->options[index]), choices[*choice]))
            return true;
    Buffer list = {0};
    for (; *choices; choices++)
        buffer_printf(&list, "%s'%s'", !list.length ? "" : choices[1] ? ", " : " or ", *choices);
    error_set(err, ERROR_SCRIPT, spec->function_span,
              "argument %zu of CSVExcelStorage cannot be '%s'", index + 1, spec->options[index]);
    error_hint(err, "it is %s", buffer_string(&list));
    buffer_free(&list);
    return false;
}

static bool parse_excel_options(const StorageSpec *spec, Arena *arena, ExcelOptions *options,
                                Error *err) {
    static const char *const multilines[] = {"NO_MULTILINE", "YES_MULTILINE", NULL};
    static const char *const systems[] = {"UNIX", "WINDOWS", "NOCHANGE", NULL};
    static const char *const headers[] = {"SKIP_INPUT_HEADER", "WRITE_OUTPUT_HEADER",
                                          "READ_INPUT_HEADER", "SKIP_OUTPUT_HEADER",
                                          "DEFAULT",           NULL};
    static const char *const formulas[] = {"KEEP_FORMULAS", "GUARD_FORMULAS", NULL};
    char delimiter;
    int multiline, system, header, formula;
    if (!options_check_count(
            spec, 5,
            "CSVExcelStorage(',', 'YES_MULTILINE', 'UNIX', 'SKIP_INPUT_HEADER', 'KEEP_FORMULAS')",
            err) ||
        !csv_parse_delimiter(option_at(spec, 0, ","), spec->function_span, arena, &delimiter,
                             err) ||
        !choose(spec, 1, multilines, &multiline, err) || !choose(spec, 2, systems, &system, err) ||
        !choose(spec, 3, headers, &header, err) || !choose(spec, 4, formulas, &formula, err))
        return false;
    *options = (ExcelOptions){.delimiter = delimiter,
                              .is_single_line = multiline == 0,
                              .skips_header = header == 0,
                              .writes_header = header == 1,
                              .keeps_formulas = formula == 0,
                              .line_break = system == 0   ? "\n"
                                            : system == 1 ? "\r\n"
                                                          : NULL};
    return true;
}

static const Loader *new_excel_loader(const StorageSpec *spec, ExcelOptions options, Arena *arena) {
    DelimitedLoader *format =
        delimited_loader_new(spec, delimited_untyped_schema(spec->schema, arena), arena);
    format->name = "CSVExcelStorage";
    format->rules = (FieldRules){
        {options.delimiter, options.is_single_line ? QUOTING_IN_LINE : QUOTING_ACROSS_LINES},
        .keeps_empty = true,
        .keeps_quoted_empty = true,
        .unguards = !options.keeps_formulas};
    if (options.skips_header)
        delimited_loader_skip_header(format, 1);
    return &format->loader;
}

static const Loader *excel_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err) {
    ExcelOptions options;
    return parse_excel_options(spec, arena, &options, err) ? new_excel_loader(spec, options, arena)
                                                           : NULL;
}

static const Loader *comma_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err) {
    return options_check_count(spec, 0, "CSVLoader()", err)
               ? new_excel_loader(spec, (ExcelOptions){','}, arena)
               : NULL;
}

static const Storer *excel_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err) {
    ExcelOptions options;
    if (!parse_excel_options(spec, arena, &options, err))
        return NULL;
    Protection protection = {!options.keeps_formulas, .line_break = options.line_break};
    CsvStorer *storer = new_storer(spec, options.delimiter, protection, arena);
    if (options.writes_header)
        set_names(storer, false, arena);
    return &storer->file.storer;
}

const StorageClass csv_classes[] = {
    {PIG_BUILTIN, "CSV", csv_loader_new, csv_storer_new, "csv"},
    {PIGGYBANK_STORAGE, "CSVExcelStorage", excel_loader_new, excel_storer_new, "excel"},
    {PIGGYBANK_STORAGE, "CSVLoader", comma_loader_new},
    {0},
};
