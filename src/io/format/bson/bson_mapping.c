/* The BsonMapping of bson_decoder.h. */
#include "data/schema_parser.h"
#include "io/format/bson/bson_convert.h"
#include "io/format/bson/bson_decoder.h"
#include "io/format/bson/bson_encoder.h"

static bool check_names(const BsonMapping *mapping, Error *err) {
    for (size_t i = 0; mapping->schema && i < mapping->schema->count; i++)
        if (!mapping->schema->fields[i].name)
            return error_set(err, ERROR_SCRIPT, NO_SPAN,
                             "field %zu of the schema has no name to be found by", i + 1);
    return schema_check_names(mapping->schema, NO_SPAN, err);
}

/* AS renames by position, so on a whole document it would give nothing but nulls. */
static bool check_as_of_document(const StorageSpec *spec, Error *err) {
    const Schema *as = spec->schema;
    if (!as ||
        (as->count == 1 && (as->fields->type == TYPE_MAP || as->fields->type == TYPE_BYTEARRAY)))
        return true;
    error_set(err, ERROR_SCRIPT, NO_SPAN,
              "a loader with no schema gives one map, so AS cannot pick fields");
    return error_hint(err, "leave out USING, and AS finds the fields by name");
}

/* The two loaders take their arguments in opposite orders, and a name alone is a schema too. */
static bool check_alias(const char *alias, Error *err) {
    if (!alias || (!strchr(alias, ',') && (!strchr(alias, ':') || strstr(alias, "::"))))
        return true;
    error_set(err, ERROR_SCRIPT, NO_SPAN, "\"%s\" stands where the name for _id belongs", alias);
    return error_hint(err, "write MongoLoader(schema, name), but BSONLoader(name, schema)");
}

bool bson_mapping_declared(const StorageSpec *spec, const char *schema, const char *id_alias,
                           Arena *arena, BsonMapping *mapping, Error *err) {
    *mapping = (BsonMapping){.id_alias = id_alias, .span = spec->span};
    bool ok = check_alias(id_alias, err) &&
              (schema ? schema_parse_text(schema, arena, &mapping->schema, err) &&
                            check_names(mapping, err)
                      : check_as_of_document(spec, err));
    return ok || error_locate(err, spec->function_span);
}

bool bson_mapping_native(const StorageSpec *spec, BsonMapping *mapping, Error *err) {
    *mapping = (BsonMapping){spec->schema, "id", spec->span, .is_native = true};
    if (!check_names(mapping, err))
        return false;
    for (size_t i = 0; spec->schema && i < spec->schema->count; i++)
        if (text_is(bson_key_of_name(spec->schema->fields[i].name), "_id"))
            mapping->id_alias = NULL; /* Beside "_id", "id" can only mean itself. */
    return true;
}

Loader bson_mapping_loader(const BsonMapping *mapping, const StorageSpec *spec, Arena *arena) {
    Field document = bson_document_schema(arena)->fields[0];
    document.is_document = true;
    return (Loader){.spec = *spec,
                    .schema = mapping->schema ? mapping->schema : schema_of(&document, 1, arena),
                    .hides_schema = !mapping->schema && !mapping->is_native};
}

bool bson_mapping_dialect(const BsonMapping *mapping, const Environment *env, BsonDialect *dialect,
                          Error *err) {
    const char *arrays = environment_setting(env, "mpig.mongo.arrays");
    *dialect = arrays && strcmp(arrays, "bag") == 0 ? BSON_CONNECTOR_WITH_BAGS : BSON_CONNECTOR;
    if (arrays && *dialect == BSON_CONNECTOR && strcmp(arrays, "tuple") != 0)
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "mpig.mongo.arrays must be \"bag\" or \"tuple\", not \"%s\"", arrays);
    return !mapping->is_native || bson_native_dialect(env->zone, dialect) ||
           error_set(err, ERROR_SCRIPT, NO_SPAN, "one run has set too many default time zones");
}

Text bson_mapping_key(const BsonMapping *mapping, size_t index) {
    const char *name = mapping->schema->fields[index].name;
    bool is_id = mapping->id_alias && strcmp(name, mapping->id_alias) == 0;
    return is_id ? text_of("_id") : bson_key_of_name(name);
}

bool bson_mapping_used_keys(const BsonMapping *mapping, const Usage *usage, Map *keys,
                            Arena *arena) {
    if (mapping->schema) {
        for (size_t i = 0; i < mapping->schema->count; i++)
            if (usage_of_position(usage, i))
                map_put(keys, bson_mapping_key(mapping, i), mapping, arena);
        return true;
    }
    const Usage *document = usage_of_position(usage, 0);
    for (size_t i = 0; document && i < document->keys.count; i++)
        map_put(keys, document->keys.entries[i].key, mapping, arena);
    return !document || !document->is_whole;
}
