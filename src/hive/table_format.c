/* Hive names Java classes where mpig has a Storage. What DELIMITED says is kept as the properties
 * that Hive makes of it. */
#include "hive/tables.h"

typedef struct Known {
    const char *name;
    Storage storage;
} Known;

static const Known serdes[] = {
    {"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", STORAGE_TEXT},
    {"org.apache.hive.hcatalog.data.JsonSerDe", STORAGE_JSON},
    {"org.apache.hadoop.hive.serde2.JsonSerDe", STORAGE_JSON},
    {"org.apache.hcatalog.data.JsonSerDe", STORAGE_JSON},
    {"org.apache.hadoop.hive.contrib.serde2.JsonSerde", STORAGE_JSON},
    {"org.openx.data.jsonserde.JsonSerDe", STORAGE_JSON},
    {"com.cloudera.hive.serde.JSONSerDe", STORAGE_JSON},
    {"com.amazon.elasticmapreduce.JsonSerde", STORAGE_JSON},
    {"com.mongodb.hadoop.hive.BSONSerDe", STORAGE_BSON},
    {0},
};

static const Known handlers[] = {{"com.mongodb.hadoop.hive.MongoStorageHandler", STORAGE_MONGO},
                                 {0}};
static const Known file_kinds[] = {{"textfile", STORAGE_TEXT}, {"jsonfile", STORAGE_JSON}, {0}};

static const Known file_formats[] = {
    {"org.apache.hadoop.mapred.TextInputFormat", STORAGE_TEXT},
    {"org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat", STORAGE_TEXT},
    {"org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat", STORAGE_TEXT},
    {"com.mongodb.hadoop.mapred.BSONFileInputFormat", STORAGE_BSON},
    {"com.mongodb.hadoop.hive.output.HiveBSONFileOutputFormat", STORAGE_BSON},
    {0},
};

/* Text goes with anything, since it is also how the lines of JSON are stored. */
static bool take_class(HiveWord word, const Known *choices, const char *clause, Storage *storage,
                       Error *err) {
    const Known *known = choices;
    while (word.text && known->name && strcmp(known->name, word.text) != 0)
        known++;
    if (!known->name) {
        error_set(err, ERROR_SCRIPT, word.span, "%s \"%s\" is not supported", clause, word.text);
        return error_hint(err, "a table is delimited text, JSON, BSON or a MongoDB collection");
    }
    if (!word.text || known->storage == STORAGE_TEXT)
        return true;
    bool agrees = *storage == STORAGE_TEXT || *storage == known->storage ||
                  (*storage == STORAGE_BSON && known->storage == STORAGE_MONGO);
    *storage = known->storage;
    return agrees ||
           error_set(err, ERROR_SCRIPT, word.span, "this does not go with the table's SERDE");
}

static void put(Map *properties, const char *key, HiveWord value, Arena *arena) {
    if (value.text)
        map_put(properties, text_of(key), value.text, arena);
}

static void put_all(Map *properties, HiveProperties given, Arena *arena) {
    *properties = map_copy(properties, arena);
    for (size_t i = 0; i < given.count; i++)
        put(properties, given.at[i].key.text, given.at[i].value, arena);
}

bool hive_apply_format(const HiveCreateTable *create, Table *table, Arena *arena, Error *err) {
    const HiveFormatClause *format = &create->format;
    Storage *storage = &table->storage;
    if (format->is_delimited || format->serde.text || format->handler.text ||
        format->stored_as.text || format->input_format.text) {
        *storage = STORAGE_TEXT;
        table->serde_properties = (Map){0};
    }
    put_all(&table->properties, create->properties, arena);
    put_all(&table->serde_properties, format->serde_properties, arena);
    put(&table->serde_properties, "field.delim", format->field_end, arena);
    put(&table->serde_properties, "escape.delim", format->escape, arena);
    put(&table->serde_properties, "collection.delim", format->item_end, arena);
    put(&table->serde_properties, "mapkey.delim", format->key_end, arena);
    put(&table->serde_properties, "line.delim", format->line_end, arena);
    put(&table->serde_properties, "serialization.null.format", format->null_text, arena);
    return take_class(format->serde, serdes, "SERDE", storage, err) &&
           take_class(format->stored_as, file_kinds, "STORED AS", storage, err) &&
           take_class(format->input_format, file_formats, "INPUTFORMAT", storage, err) &&
           take_class(format->output_format, file_formats, "OUTPUTFORMAT", storage, err) &&
           take_class(format->handler, handlers, "STORED BY", storage, err);
}

/* Data Link Escape, which text hardly ever holds. So the files are as Hive writes them, but for the
 * values that Hive would split; and Hive reads these properties too. */
void hive_escape_by_default(Table *table, Arena *arena) {
    if (table->storage != STORAGE_TEXT || table->serde_properties.count ||
        table_property(table, "escape.delim"))
        return;
    map_put(&table->serde_properties, text_of("escape.delim"), "\x10", arena);
    map_put(&table->serde_properties, text_of("serialization.escape.crlf"), "true", arena);
}
