#include "io/warehouse/catalog.h"

#include "base/suggest.h"
#include "base/utf8.h"
#include "data/json.h"
#include "data/json_string.h"
#include "data/number.h"
#include "io/transport/file_system.h"

enum { CATALOG_VERSION = 1 };

typedef struct Reader {
    const char *folder;
    Arena *arena;
    const char *damaged; /* The first member that is missing or wrong. */
} Reader;

static void require(Reader *reader, bool is_right, const char *member) {
    if (!is_right && !reader->damaged)
        reader->damaged = member;
}

static const char *string_of(Reader *reader, Json value, const char *member) {
    Text text = json_text(value, reader->arena);
    require(reader,
            value.kind == JSON_STRING && !memchr(text.bytes, 0, text.length) && utf8_is_valid(text),
            member);
    return arena_string(reader->arena, text);
}

static const char *read_string(Reader *reader, Json object, const char *member) {
    return string_of(reader, json_member(object, member), member);
}

static const char *read_optional(Reader *reader, Json object, const char *member) {
    return json_member(object, member).kind == JSON_NULL ? NULL
                                                         : read_string(reader, object, member);
}

/* One that is absent has nothing in it. */
static JsonWalk walk_member(Reader *reader, Json object, const char *member, JsonKind kind) {
    static const char nothing[JSON_PADDING + 3] = "[]";
    Json value = json_member(object, member);
    require(reader, value.kind == kind || value.kind == JSON_NULL, member);
    return json_walk(value.kind == kind ? value.text.bytes : nothing);
}

static HiveColumns read_columns(Reader *reader, Json table, const char *member) {
    HiveColumns columns = {0};
    JsonWalk walk = walk_member(reader, table, member, JSON_ARRAY);
    for (Json key, item; json_next(&walk, &key, &item);) {
        HiveColumn column = {
            read_string(reader, item, "name"),
            hive_type_parse(read_string(reader, item, "type"), reader->arena, &(Error){0}),
            read_optional(reader, item, "comment")};
        require(reader, column.type, "type");
        ARENA_APPEND(reader->arena, columns.at, columns.count, column);
    }
    return columns;
}

static Map read_properties(Reader *reader, Json table, const char *member) {
    Map properties = {0};
    JsonWalk walk = walk_member(reader, table, member, JSON_OBJECT);
    for (Json key = {0}, value; json_next(&walk, &key, &value);)
        map_put(&properties, text_of(string_of(reader, key, member)),
                string_of(reader, value, member), reader->arena);
    return properties;
}

static bool is_partition_name(const char *name, size_t level_count) {
    for (; level_count; level_count--) {
        const char *end = strchrnul(name, '/');
        if (!memchr(name, '=', (size_t)(end - name)) || !*end != (level_count == 1))
            return false;
        name = end + 1;
    }
    return true;
}

static void read_partitions(Reader *reader, Json json, Table *table) {
    size_t level_count = table->partition_columns.count;
    JsonWalk walk = walk_member(reader, json, "partitions", JSON_ARRAY);
    for (Json key, item; json_next(&walk, &key, &item);) {
        Partition partition = {read_string(reader, item, "name"),
                               read_optional(reader, item, "location")};
        require(reader, level_count && is_partition_name(partition.name, level_count),
                "partitions");
        map_put(&table->partitions, text_of(partition.name),
                arena_copy(reader->arena, &partition, sizeof partition), reader->arena);
    }
    table_add_only_partition(table, reader->arena);
}

static Table *read_table(Reader *reader, Json json) {
    Table *table = ARENA_NEW(reader->arena, Table);
    Json external = json_member(json, "external"), index = json_member(json, "index");
    *table = (Table){.name = read_string(reader, json, "name"),
                     .comment = read_optional(reader, json, "comment"),
                     .is_external = text_is(external.text, "true"),
                     .location = read_optional(reader, json, "location"),
                     .columns = read_columns(reader, json, "columns"),
                     .partition_columns = read_columns(reader, json, "partition_columns"),
                     .serde_properties = read_properties(reader, json, "serde_properties"),
                     .properties = read_properties(reader, json, "properties")};
    const char *storage = read_string(reader, json, "storage");
    while (table->storage < STORAGE_COUNT && strcmp(storage, storage_names[table->storage]) != 0)
        table->storage++;
    if (index.kind != JSON_NULL) {
        table->index_name = read_string(reader, index, "name");
        table->indexed_table = read_string(reader, index, "table");
    }
    require(reader, table_name_is_valid(table->name), "name");
    require(reader, external.kind == JSON_BOOLEAN, "external");
    require(reader, table->storage < STORAGE_COUNT, "storage");
    require(reader, table->columns.count, "columns");
    read_partitions(reader, json, table);
    return table;
}

static const char *read_path(Reader *reader, Json object, const char *member) {
    const char *path = read_string(reader, object, member);
    return *path == '/' ? path : path_join(reader->folder, path, reader->arena);
}

static void read_moves(Reader *reader, Json unfinished, const char *member, Moves *moves) {
    JsonWalk walk = walk_member(reader, unfinished, member, JSON_ARRAY);
    for (Json key, item; json_next(&walk, &key, &item);)
        ARENA_APPEND(reader->arena, moves->at, moves->count,
                     (Move){read_path(reader, item, "from"), read_path(reader, item, "to")});
}

static void read_contents(Reader *reader, Json root, Catalog *catalog) {
    require(reader, json_member(root, "tables").kind == JSON_ARRAY, "tables");
    JsonWalk walk = walk_member(reader, root, "tables", JSON_ARRAY);
    for (Json key, item; json_next(&walk, &key, &item);) {
        const Table *table = read_table(reader, item);
        require(reader, !map_get(&catalog->tables, text_of(table->name)), "name");
        map_put(&catalog->tables, text_of(table->name), table, reader->arena);
    }
    Json unfinished = json_member(root, "unfinished");
    if (unfinished.kind == JSON_NULL)
        return;
    Moves *moves = &catalog->unfinished;
    moves->staging = read_path(reader, unfinished, "staging");
    read_moves(reader, unfinished, "removals", moves);
    moves->removal_count = moves->count;
    read_moves(reader, unfinished, "additions", moves);
}

bool catalog_parse(Text text, const char *folder, Catalog *catalog, Arena *arena, Error *err) {
    const char *path = path_join(folder, CATALOG_NAME, arena);
    text = utf8_without_mark(text);
    char *padded =
        memcpy(arena_zeroed(arena, text.length + 1 + JSON_PADDING), text.bytes, text.length);
    Json root;
    const char *end = json_read(json_skip_blanks(padded), &root, 0);
    if (!end || json_skip_blanks(end) != padded + text.length)
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is damaged: it is not JSON", path);
    Reader reader = {folder, arena};
    int64_t version = 0;
    require(&reader,
            number_parse_integer(json_member(root, "version").text, &version) && version > 0,
            "version");
    if (version > CATALOG_VERSION) {
        error_set(err, ERROR_IO, NO_SPAN, "\"%s\" has version %lld, and this mpig reads up to %d",
                  path, (long long)version, CATALOG_VERSION);
        return error_hint(err, "a newer mpig wrote it; use that, or another --warehouse");
    }
    *catalog = (Catalog){0};
    read_contents(&reader, root, catalog);
    return !reader.damaged ||
           error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is damaged: a \"%s\" is missing or wrong",
                     path, reader.damaged);
}

/* Lists have an item on each line. */
typedef struct Writer {
    Buffer *out;
    const char *folder;
    int depth;
    bool is_first, has_bad_text;
    Arena arena;
} Writer;

static void add_string(Writer *writer, const char *before, const char *string) {
    buffer_add(writer->out, before);
    writer->has_bad_text |= !json_add_string(writer->out, text_of(string));
}

static void add_optional(Writer *writer, const char *before, const char *string) {
    if (string)
        add_string(writer, before, string);
}

/* `key` is NULL in an array. */
static void begin_line(Writer *writer, const char *key) {
    buffer_printf(writer->out, "%s\n%*s", writer->is_first ? "" : ",", 2 * writer->depth, "");
    writer->is_first = false;
    add_optional(writer, "", key);
    buffer_add(writer->out, key ? ": " : "");
}

static void add_line(Writer *writer, const char *key, const char *string) {
    if (string)
        begin_line(writer, key);
    add_optional(writer, "", string);
}

static void open_list(Writer *writer, const char *key, char bracket) {
    begin_line(writer, key);
    buffer_add_char(writer->out, bracket);
    writer->depth++;
    writer->is_first = true;
}

static void close_list(Writer *writer, char bracket) {
    writer->depth--;
    if (!writer->is_first)
        buffer_printf(writer->out, "\n%*s", 2 * writer->depth, "");
    buffer_add_char(writer->out, bracket);
    writer->is_first = false;
}

static void add_columns(Writer *writer, const char *key, HiveColumns columns) {
    if (!columns.count)
        return;
    open_list(writer, key, '[');
    for (const HiveColumn *column = columns.at; column < columns.at + columns.count; column++) {
        begin_line(writer, NULL);
        add_string(writer, "{\"name\": ", column->name);
        add_string(writer, ", \"type\": ", hive_type_text(column->type, &writer->arena));
        add_optional(writer, ", \"comment\": ", column->comment);
        buffer_add_char(writer->out, '}');
    }
    close_list(writer, ']');
}

static void add_properties(Writer *writer, const char *key, const Map *properties) {
    if (!properties->count)
        return;
    open_list(writer, key, '{');
    for (size_t i = 0; i < properties->count; i++)
        add_line(writer, properties->entries[i].key.bytes, properties->entries[i].value);
    close_list(writer, '}');
}

static void add_definition(Writer *writer, const Table *table) {
    add_line(writer, "name", table->name);
    add_line(writer, "comment", table->comment);
    begin_line(writer, "external");
    buffer_add(writer->out, table->is_external ? "true" : "false");
    add_line(writer, "storage", storage_names[table->storage]);
    add_line(writer, "location", table->location);
    if (table->index_name) {
        begin_line(writer, "index");
        add_string(writer, "{\"name\": ", table->index_name);
        add_string(writer, ", \"table\": ", table->indexed_table);
        buffer_add_char(writer->out, '}');
    }
    add_columns(writer, "columns", table->columns);
    add_columns(writer, "partition_columns", table->partition_columns);
    add_properties(writer, "serde_properties", &table->serde_properties);
    add_properties(writer, "properties", &table->properties);
}

static void add_partitions(Writer *writer, const Table *table) {
    open_list(writer, "partitions", '[');
    for (void **at = values_by_name(&table->partitions, &writer->arena); *at; at++) {
        const Partition *partition = *at;
        begin_line(writer, NULL);
        add_string(writer, "{\"name\": ", partition->name);
        add_optional(writer, ", \"location\": ", partition->location);
        buffer_add_char(writer->out, '}');
    }
    close_list(writer, ']');
}

/* So that a warehouse can be moved or copied at any time. */
static const char *relative_path(const Writer *writer, const char *path) {
    size_t length = strlen(writer->folder);
    return folder_holds(writer->folder, path) && path[length] == '/' ? path + length + 1 : path;
}

static void add_moves(Writer *writer, const char *key, const Move *moves, size_t count) {
    open_list(writer, key, '[');
    for (size_t i = 0; i < count; i++) {
        begin_line(writer, NULL);
        add_string(writer, "{\"from\": ", relative_path(writer, moves[i].from));
        add_string(writer, ", \"to\": ", relative_path(writer, moves[i].to));
        buffer_add_char(writer->out, '}');
    }
    close_list(writer, ']');
}

bool catalog_format(Buffer *out, const Catalog *catalog, const char *folder, Error *err) {
    Writer writer = {out, folder, .depth = 1};
    buffer_printf(out, "{\n  \"version\": %d", CATALOG_VERSION);
    open_list(&writer, "tables", '[');
    for (void **at = values_by_name(&catalog->tables, &writer.arena); *at; at++) {
        const Table *table = *at;
        open_list(&writer, NULL, '{');
        add_definition(&writer, table);
        if (table->partition_columns.count)
            add_partitions(&writer, table);
        close_list(&writer, '}');
    }
    close_list(&writer, ']');
    const Moves *moves = &catalog->unfinished;
    if (moves->count) {
        open_list(&writer, "unfinished", '{');
        add_line(&writer, "staging", relative_path(&writer, moves->staging));
        add_moves(&writer, "removals", moves->at, moves->removal_count);
        add_moves(&writer, "additions", moves->at + moves->removal_count,
                  moves->count - moves->removal_count);
        close_list(&writer, '}');
    }
    buffer_add(out, "\n}\n");
    arena_free(&writer.arena);
    return !writer.has_bad_text ||
           error_set(err, ERROR_IO, NO_SPAN,
                     "the catalog cannot hold a path or a property that is not UTF-8");
}

bool table_definitions_equal(const Table *a, const Table *b) {
    Buffer first = {0}, second = {0};
    Writer writer = {&first};
    add_definition(&writer, a);
    writer.out = &second;
    add_definition(&writer, b);
    bool are_equal = text_equal(buffer_text(&first), buffer_text(&second));
    buffer_free(&first);
    buffer_free(&second);
    arena_free(&writer.arena);
    return are_equal;
}

const Table *catalog_find(const Catalog *catalog, const char *name, Span span, Error *err) {
    const Table *table = map_get(&catalog->tables, text_of(name));
    if (table)
        return table;
    Suggestion near = {.wanted = text_of(name)};
    for (size_t i = 0; i < catalog->tables.count; i++)
        if (catalog->tables.entries[i].value)
            suggestion_offer(&near, catalog->tables.entries[i].key.bytes);
    error_set(err, ERROR_SCRIPT, span, "table \"%s\" does not exist", name);
    suggestion_hint(&near, err);
    return NULL;
}
