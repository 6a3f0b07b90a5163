#include "io/warehouse/table_form.h"

#include "base/properties.h"
#include "io/mongo/location.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"

/* As in Hive, a number is the byte with that value, and so is a character up to U+00FF. */
static bool read_byte(const Table *table, const char *key, char *byte, Error *err) {
    const char *written = table_property(table, key);
    if (!written)
        return true;
    Text text = text_of(written);
    int64_t number = 0;
    if (!number_parse_integer(text, &number) && text.length == 1)
        number = (unsigned char)*written;
    else if (text.length == 2 && (written[0] & 0xFE) == 0xC2)
        number = (written[0] & 3) << 6 | (written[1] & 0x3F);
    *byte = (char)number;
    if (number && number >= INT8_MIN && number <= UINT8_MAX)
        return true;
    error_set(err, ERROR_SCRIPT, NO_SPAN, "%s must be one byte, not '%s'", key, written);
    return error_hint(err, "write it as ',', '\\t' or '\\001'");
}

static bool read_separators(const Table *table, HiveText *form, Error *err) {
    char line_end = '\n';
    const char *field_key =
        table_property(table, "field.delim") ? "field.delim" : "serialization.format";
    return read_byte(table, field_key, &form->separators[0], err) &&
           read_byte(table, "colelction.delim", &form->separators[1], err) && /* Before Hive 3. */
           read_byte(table, "collection.delim", &form->separators[1], err) &&
           read_byte(table, "mapkey.delim", &form->separators[2], err) &&
           read_byte(table, "escape.delim", &form->escape, err) &&
           read_byte(table, "line.delim", &line_end, err) &&
           (line_end == '\n' ||
            error_set(err, ERROR_SCRIPT, NO_SPAN, "lines can be terminated only by '\\n'"));
}

/* No byte that the table uses may have two meanings. */
static bool check_separators(const HiveText *form, Error *err) {
    size_t levels = hive_text_levels(&(HiveType){HIVE_STRUCT, .fields = form->columns});
    if (levels >= sizeof form->separators)
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "a table of text nests at most %zu levels deep, where a map counts twice",
                         sizeof form->separators - 2);
    char taken[sizeof form->separators + 3] = {'\n', '\r', form->escape};
    bool are_distinct = !form->escape || !strchr("\n\rnr", form->escape);
    for (size_t i = 0; i < levels; i++) {
        char separator = form->separators[i];
        are_distinct &= !strchr(taken, separator) && !(form->escape && strchr("nr", separator));
        taken[strlen(taken)] = separator;
    }
    bool cuts_null = strpbrk(form->null_text.bytes, "\n\r");
    for (size_t i = 0; i < levels; i++)
        cuts_null |= strchr(form->null_text.bytes, form->separators[i]) != NULL;
    cuts_null |=
        form->escape && form->null_text.length && text_end(form->null_text)[-1] == form->escape;
    if (!are_distinct)
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "the table's delimiters, its escape and the line break must all differ");
    return !cuts_null || error_set(err, ERROR_SCRIPT, NO_SPAN,
                                   "the text for NULL holds a delimiter, or ends with the escape");
}

/* To ignore one of these would give other rows than Hive does. */
static bool refuse_unsupported(const Table *table, Error *err) {
    static const char *const harmless[][2] = {{"skip.footer.line.count", "0"},
                                              {"serialization.last.column.takes.rest", "false"},
                                              {"hive.lazysimple.extended_boolean_literal", "false"},
                                              {"timestamp.formats", ""},
                                              {"case.insensitive", "true"},
                                              {"dots.in.keys", "false"},
                                              {"transactional", "false"}};
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        const char *value = table_property(table, harmless[i][0]);
        if (value && strcasecmp(value, harmless[i][1]) != 0)
            return error_set(err, ERROR_SCRIPT, NO_SPAN, "the property \"%s\" is not supported",
                             harmless[i][0]);
    }
    return true;
}

const HiveText *table_text_form(const Table *table, Arena *arena, Error *err) {
    enum { HEADER_LINES_MAX = 10000 };
    const char *null_text = table_property(table, "serialization.null.format");
    const char *headers = table_property(table, "skip.header.line.count");
    const char *encoding = table_property(table, "serialization.encoding");
    int64_t header_count = 0;
    if (headers && (!number_parse_integer(text_of(headers), &header_count) || header_count < 0 ||
                    header_count > HEADER_LINES_MAX)) {
        error_set(err, ERROR_SCRIPT, NO_SPAN,
                  "skip.header.line.count must be from 0 to %d, not \"%s\"", HEADER_LINES_MAX,
                  headers);
        return NULL;
    }
    bool is_utf8 =
        !encoding || strcasecmp(encoding, "UTF-8") == 0 || strcasecmp(encoding, "UTF8") == 0;
    HiveText *form = ARENA_NEW(arena, HiveText);
    *form = (HiveText){table->columns, HIVE_SEPARATORS,
                       .null_text = text_of(null_text ? null_text : "\\N"),
                       .header_count = (size_t)header_count, .encoding = is_utf8 ? NULL : encoding};
    return read_separators(table, form, err) && check_separators(form, err) ? form : NULL;
}

const HiveType *table_stored_type(const Table *table, const HiveType *declared, bool is_read,
                                  Arena *arena) {
    const HiveType *string = hive_type_of(HIVE_STRING);
    if (table->storage == STORAGE_TEXT)
        return declared;
    if (declared->kind == HIVE_DATE || declared->kind == HIVE_TIMESTAMP)
        return table->storage == STORAGE_JSON ? string : hive_type_of(HIVE_TIMESTAMP);
    if (declared->kind == HIVE_TINYINT || declared->kind == HIVE_SMALLINT)
        return hive_type_of(HIVE_INT);
    if (!hive_type_is_nested(declared))
        return hive_type_is_string(declared) || (is_read && declared->kind == HIVE_DECIMAL)
                   ? string
                   : declared;
    HiveType stored = {declared->kind, .key = is_read && declared->key ? string : declared->key};
    if (declared->element)
        stored.element = table_stored_type(table, declared->element, is_read, arena);
    for (size_t i = 0; i < declared->fields.count; i++) {
        HiveColumn field = declared->fields.at[i];
        field.type = table_stored_type(table, field.type, is_read, arena);
        ARENA_APPEND(arena, stored.fields.at, stored.fields.count, field);
    }
    return hive_type_new(stored, arena);
}

static void take_mongo_settings(Map *settings, const Map *properties, Arena *arena) {
    for (const MapEntry *entry = properties->entries;
         entry < properties->entries + properties->count; entry++)
        if (text_starts_with(entry->key, "mongo.") || text_starts_with(entry->key, "mpig.mongo."))
            map_put(settings, entry->key, entry->value, arena);
}

bool table_mongo_settings(const Table *table, const Environment *env, Map *settings, Arena *arena,
                          Error *err) {
    const char *path = table_property(table, "mongo.properties.path");
    Buffer text = {0};
    *settings = (Map){0};
    bool ok = !path || ((path = location_normalize(remap_one(path, env, arena), arena, err)) &&
                        input_file_read_whole(path, NULL, &text, err));
    Map from_file = properties_parse(buffer_string(&text), arena);
    buffer_free(&text);
    if (!table->is_external) /* Its collection is made by its first rows. */
        map_put(settings, text_of("mpig.mongo.missing"), "empty", arena);
    take_mongo_settings(settings, &from_file, arena);
    take_mongo_settings(settings, &table->serde_properties, arena);
    take_mongo_settings(settings, &table->properties, arena);
    if (!ok || map_get(settings, text_of("mongo.uri")))
        return ok;
    error_set(err, ERROR_SCRIPT, NO_SPAN, "the table \"%s\" names no collection", table->name);
    return error_hint(err,
                      "give it TBLPROPERTIES('mongo.uri'='mongodb://host/database.collection')");
}

bool table_check_form(const Table *table, const Environment *env, Arena *arena, Error *err) {
    const char *headers = table_property(table, "skip.header.line.count");
    Map settings;
    if (!refuse_unsupported(table, err))
        return false;
    if (table->storage == STORAGE_TEXT)
        return table_text_form(table, arena, err);
    if (headers && strcmp(headers, "0") != 0)
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "skip.header.line.count is only for delimited text");
    if (table->storage == STORAGE_JSON &&
        hive_type_holds(&(HiveType){HIVE_STRUCT, .fields = table->columns}, HIVE_BINARY))
        return error_set(err, ERROR_SCRIPT, NO_SPAN, "BINARY is not supported in a table of JSON");
    return table_document_form(table, true, arena, err) &&
           (table->storage != STORAGE_MONGO ||
            (table_mongo_settings(table, env, &settings, arena, err) &&
             mongo_location_parse(remap_one(map_get(&settings, text_of("mongo.uri")), env, arena),
                                  env, arena, &(MongoLocation){0}, err)));
}
