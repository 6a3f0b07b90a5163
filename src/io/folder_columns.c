#include "io/folder_columns.h"

#include "expr/evaluator.h"
#include "io/registry.h"
#include "io/transport/file_system.h"
#include "io/transport/listing.h"
#include "io/transport/location.h"

#include <stdlib.h>

/* Takes the next "name=value/" from a path. */
static bool next_pair(const char **rest, Text *name, Text *value) {
    for (const char *start = *rest, *end; (end = strchr(start, '/')); start = end + 1) {
        const char *equals = start;
        while (is_word_char(*equals))
            equals++;
        if (is_letter(*start) && *equals == '=') {
            *name = text_between(start, equals);
            *value = text_between(equals + 1, end);
            *rest = end + 1;
            return true;
        }
    }
    return false;
}

/* The outermost folder of that name counts. Hive and Spark escape values as URLs do. */
static bool find_value(const FolderColumns *columns, const char *path, size_t column, Arena *arena,
                       Value *found) {
    const char *wanted = columns->schema->fields[column].name;
    *found = value_null();
    for (Text name, value; next_pair(&path, &name, &value);) {
        if (!text_is(name, wanted))
            continue;
        if (value.length && !text_is(value, "__HIVE_DEFAULT_PARTITION__"))
            *found = value_bytearray(text_of(url_unescape(value, arena)));
        return true;
    }
    return false;
}

typedef struct Survey {
    FolderTest test;
    Map names;
    Arena *arena;
} Survey;

/* One folder of each name is looked into, so a large tree costs a few listings. */
static bool survey_folder(FolderTest *test, const char *folder) {
    Survey *survey = (Survey *)test;
    bool is_repeat = false;
    for (Text name, value; next_pair(&folder, &name, &value);) {
        is_repeat = !*folder && map_get(&survey->names, name);
        map_put(&survey->names, name, survey, survey->arena);
    }
    return !is_repeat;
}

static const Schema *find_columns(const StorageSpec *spec, const Schema *taken, Arena *arena) {
    Arena scratch = {0};
    Survey survey = {{survey_folder}, .arena = arena};
    Listing listing = {spec->folder, .test = &survey.test};
    if (spec->is_only_checked && strstr(spec->location, "://")) /* No server may be asked. */
        survey_folder(&survey.test, path_join(spec->location, "", &scratch));
    else
        listing_add_location(&listing, spec->location, &scratch, &(Error){0});
    arena_free(&scratch);
    Field *fields = NULL;
    size_t count = 0, index;
    for (size_t i = 0; i < survey.names.count; i++) {
        const char *name = survey.names.entries[i].key.bytes;
        if (schema_find(taken, name, &index) == SCHEMA_ABSENT)
            ARENA_APPEND(arena, fields, count, (Field){name, TYPE_BYTEARRAY});
    }
    return count ? schema_of(fields, count, arena) : NULL;
}

/* What `open` chooses folders by. */
typedef struct Choice {
    const struct FolderLoader *loader;
    ExprList filters;
    const Context *context;
} Choice;

typedef struct FolderLoader {
    Loader loader;
    const Loader *inner;
    size_t inner_width;
    FolderColumns *columns;
} FolderLoader;

typedef struct KnownValues {
    const FolderLoader *loader;
    const char *folder;
} KnownValues;

static const Expr *fill_in_column(const Expr *expr, void *data, Arena *arena) {
    const KnownValues *known = data;
    const FolderColumns *columns = known->loader->columns;
    Value value;
    if (expr->kind != EXPR_COLUMN || expr->index < known->loader->inner_width ||
        !columns->find(columns, known->folder, expr->index - known->loader->inner_width, arena,
                       &value))
        return expr;
    return expr_with_field(arena, expr_constant(arena, expr->span, value), expr->field);
}

/* A folder whose value is bad for a filter is read after all, so that this gets reported. */
static bool passes_filters(FolderTest *test, const char *folder) {
    const Choice *choice = ((const FolderColumns *)test)->choice;
    Arena arena = {0};
    bool is_wanted = true;
    for (size_t i = 0; is_wanted && i < choice->filters.count; i++) {
        const Expr *filter = expr_rewrite(choice->filters.at[i], fill_in_column,
                                          &(KnownValues){choice->loader, folder}, &arena);
        Context trial = *choice->context;
        trial.warnings = (Warnings){0};
        Value verdict;
        is_wanted = filter->reads_input || !expr_evaluate(filter, &trial, &arena, &verdict) ||
                    trial.warnings.count || value_is_true(verdict);
        warnings_free(&trial.warnings);
    }
    arena_free(&arena);
    return is_wanted;
}

typedef struct ColumnsRead {
    size_t inner_width;
    bool has_inner, has_folder;
} ColumnsRead;

static const Expr *note_column(const Expr *expr, void *data, Arena *arena) {
    ColumnsRead *read = data;
    if (expr->kind == EXPR_COLUMN)
        *(expr->index < read->inner_width ? &read->has_inner : &read->has_folder) = true;
    return expr;
}

static ExprList filters_on_folders(const FolderLoader *self, ExprList filters, Arena *arena) {
    ExprList found = {0};
    for (size_t i = 0; i < filters.count; i++) {
        ColumnsRead read = {self->inner_width};
        expr_rewrite(filters.at[i], note_column, &read, arena);
        if (read.has_folder && !read.has_inner)
            expr_list_add(&found, filters.at[i], arena);
    }
    return found;
}

/* The filters may name columns that the inner loader does not have. */
static ScanRequest without_filters(ScanRequest request) {
    request.filters = (ExprList){0};
    return request;
}

typedef struct FolderSource {
    BlockSource source;
    BlockSource *inner;
    ScanRequest request;
} FolderSource;

static ReadResult read_block(BlockSource *source, Block *block, Context *context) {
    BlockSource *inner = ((FolderSource *)source)->inner;
    return inner->read(inner, block, context);
}

static void close_source(BlockSource *source) {
    BlockSource *inner = ((FolderSource *)source)->inner;
    inner->close(inner);
    free(source);
}

static BlockSource *open_source(const Loader *loader, const ScanRequest *request,
                                Context *context) {
    const FolderLoader *self = (const FolderLoader *)loader;
    Arena arena = {0};
    ExprList filters = filters_on_folders(self, request->filters, &arena);
    FolderSource *source = NEW(FolderSource);
    *source = (FolderSource){{read_block, close_source}, .request = without_filters(*request)};
    self->columns->choice = &(Choice){self, filters, context};
    self->columns->test.wants = filters.count ? passes_filters : NULL;
    source->inner = self->inner->open(self->inner, &source->request, context);
    self->columns->test.wants = NULL;
    self->columns->choice = NULL;
    arena_free(&arena);
    if (source->inner)
        return &source->source;
    free(source);
    return NULL;
}

typedef struct FolderDecoder {
    Decoder decoder;
    const FolderLoader *loader;
    Decoder *inner;
    ScanRequest request;
    Arena lasting, block_arena;
    BatchStore store;
    Value *values;       /* Of the block's folders, by column. */
    size_t filled_count; /* How many rows of the store have those. */
} FolderDecoder;

static void start_block(Decoder *decoder, const Block *block) {
    FolderDecoder *self = (FolderDecoder *)decoder;
    const FolderColumns *columns = self->loader->columns;
    arena_reset(&self->block_arena);
    const char *path = path_without_query(block->name, &self->block_arena);
    for (size_t i = 0, at = self->loader->inner_width; i < columns->schema->count; i++, at++)
        if (self->store.columns[at] &&
            !columns->find(columns, path, i, &self->block_arena, &self->values[at]))
            self->values[at] = value_null();
    self->filled_count = 0;
    self->inner->start(self->inner, block);
}

static ReadResult next_batch(Decoder *decoder, const Batch **batch) {
    FolderDecoder *self = (FolderDecoder *)decoder;
    const Batch *rows;
    ReadResult result = self->inner->next(self->inner, &rows);
    if (result != READ_OK)
        return result;
    Batch *wide = &self->store.batch;
    size_t inner_width = self->loader->inner_width;
    memcpy(wide->columns, rows->columns, inner_width * sizeof(const Value *));
    for (size_t i = inner_width; i < wide->width; i++)
        for (size_t row = self->filled_count; self->store.columns[i] && row < rows->count; row++)
            self->store.columns[i][row] = self->values[i];
    const FolderColumns *columns = self->loader->columns;
    Value *last = columns->of_row ? self->store.columns[wide->width - 1] : NULL;
    for (size_t row = 0; last && row < rows->count; row++)
        last[row] = value_long((int64_t)columns->of_row(rows->origin, row));
    self->filled_count = size_max(self->filled_count, rows->count);
    *wide = (Batch){rows->count, wide->width, wide->columns, rows->origin, rows->origin_rows};
    *batch = wide;
    return READ_OK;
}

static void free_decoder(Decoder *decoder) {
    FolderDecoder *self = (FolderDecoder *)decoder;
    if (self->inner)
        self->inner->free(self->inner);
    arena_free(&self->lasting);
    arena_free(&self->block_arena);
    free(self);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    FolderDecoder *self = NEW(FolderDecoder);
    *self = (FolderDecoder){{start_block, next_batch, free_decoder},
                            (const FolderLoader *)loader,
                            .request = without_filters(*request)};
    batch_store_init(&self->store, loader->schema->count, request->usage, &self->lasting);
    self->values = values_alloc(&self->lasting, loader->schema->count);
    const Loader *inner = self->loader->inner;
    if ((self->inner = inner->new_decoder(inner, &self->request, context)))
        return &self->decoder;
    free_decoder(&self->decoder);
    return NULL;
}

static void explain(const Loader *loader, const ScanRequest *request, const Environment *env,
                    Buffer *out) {
    Arena arena = {0};
    ExprList filters = filters_on_folders((const FolderLoader *)loader, request->filters, &arena);
    for (size_t i = 0; i < filters.count; i++) {
        buffer_add(out, "only folders where ");
        expr_format(out, filters.at[i]);
        buffer_add_char(out, '\n');
    }
    arena_free(&arena);
}

static int64_t size_of_all(const Loader *loader, const Environment *env) {
    const Loader *inner = ((const FolderLoader *)loader)->inner;
    return inner->size ? inner->size(inner, env) : -1;
}

const Loader *folder_columns_wrap(const Loader *plain, FolderColumns *columns, Arena *arena) {
    const Schema *own =
        plain->schema ? plain->schema : schema_of(&(Field){.type = TYPE_TUPLE}, 1, arena);
    FolderLoader *self = ARENA_NEW(arena, FolderLoader);
    *self = (FolderLoader){{plain->spec, schema_concat(own, columns->schema, arena),
                            .open = open_source, .new_decoder = new_decoder, .explain = explain,
                            .size = size_of_all},
                           plain,
                           own->count,
                           columns};
    return &self->loader;
}

const Loader *folder_columns_add(const Loader *plain, const Schema *taken, const Environment *env,
                                 Arena *arena) {
    bool has_them = plain->open == open_source;
    const Schema *schema = has_them ? NULL : find_columns(&plain->spec, taken, arena);
    if (!schema)
        return NULL;
    FolderColumns *columns = ARENA_NEW(arena, FolderColumns);
    *columns = (FolderColumns){.schema = schema, .find = find_value};
    StorageSpec *spec = arena_copy(arena, &plain->spec, sizeof *spec);
    spec->folder_test = &columns->test;
    const Loader *inner = registry_remake_loader(spec, env, arena, &(Error){0});
    /* The script's expressions count on the columns, which a file or a cd may have changed. */
    bool is_same = inner && field_same_type(&(Field){.type = TYPE_TUPLE, .inner = plain->schema},
                                            &(Field){.type = TYPE_TUPLE, .inner = inner->schema});
    return is_same ? folder_columns_wrap(inner, columns, arena) : NULL;
}
