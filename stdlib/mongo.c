/* The mongo-hadoop connector's functions. Each result is the untyped value that a loader gives for
 * that BSON type, so the type travels with it and any storer writes it back. */
#include "data/bson.h"
#include "stdlib/hooks.h"

#define MONGO_FUNCTIONS "com.mongodb.hadoop.pig.udf"

static bool read_object_id(Call *call, Value value, bson_oid_t *id) {
    if (value.type == TYPE_BYTEARRAY && value.length == BSON_OID_SIZE) {
        bson_oid_init_from_data(id, (const uint8_t *)value.bytes);
        return true;
    }
    if (type_is_text(value.type) && value.length == 2 * BSON_OID_SIZE &&
        bson_oid_is_valid(value.bytes, value.length)) {
        bson_oid_init_from_string_unsafe(id, value.bytes);
        return true;
    }
    call_fail(call, "%s is neither 24 hexadecimal digits nor 12 bytes", call_quote(call, value));
    return false;
}

static Value value_of_element(Call *call, uint8_t type, Text bytes) {
    return bson_rare_element_value(&(BsonElement){type, .value = bytes}, call->arena);
}

static Value to_object_id(Call *call, const Value *args) {
    bson_oid_t id;
    return read_object_id(call, args[0], &id)
               ? value_of_element(call, BSON_TYPE_OID, (Text){(char *)id.bytes, BSON_OID_SIZE})
               : value_null();
}

static Value object_id_to_seconds(Call *call, const Value *args) {
    bson_oid_t id;
    return read_object_id(call, args[0], &id) ? value_int((int32_t)bson_oid_get_time_t(&id))
                                              : value_null();
}

static bool name_seconds(Binding *binding) {
    binding->result.name = "seconds";
    return binding_expect_options(binding, 0, 0);
}

static Value to_binary(Call *call, const Value *args) {
    if (!type_is_text(args[0].type))
        return call_fail(call, "%s is neither text nor bytes", call_quote(call, args[0]));
    Value binary = value_bytearray(value_text(args[0]));
    binary.bson_type = BSON_TYPE_BINARY;
    return binary;
}

static Value to_reference(Call *call, const Value *args) {
    static const char *const keys[] = {"$ref", "$id", "$db"};
    Value *entries = values_alloc(call->arena, 2 * COUNT_OF(keys));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        entries[2 * i] = value_chararray(text_of(keys[i]));
        entries[2 * i + 1] = map_lookup(args[0], text_of(keys[i]), call->arena);
    }
    if (!type_is_text(entries[1].type) || value_is_null(entries[3]))
        return call_fail(call, "%s lacks \"$ref\" or \"$id\"", call_quote(call, args[0]));
    entries[3] = to_object_id(call, &entries[3]);
    Value reference = value_map(entries, value_is_null(entries[5]) ? 2 : 3);
    reference.bson_type = BSON_TYPE_DBPOINTER; /* So that no storer splices it. */
    return reference;
}

static Value extreme_key(Call *call, const Value *args) {
    return value_of_element(call, (uint8_t)call->function->variant, text_of(""));
}

static const Function functions[] = {
    {.name = "ToObjectId",
     .package = MONGO_FUNCTIONS,
     .overloads = OVERLOADS({"(any) -> bytearray", to_object_id}),
     .doc = "A value that is stored as an ObjectId, from 24 hexadecimal digits or 12 bytes. "
            "Anything else stops the run.",
     .example = "ToObjectId('5E0D5DA5000000000000002A')",
     .result = "5e0d5da5000000000000002a"},
    {.name = "ObjectIdToSeconds",
     .package = MONGO_FUNCTIONS,
     .overloads = OVERLOADS({"(any) -> int", object_id_to_seconds}),
     .bind = name_seconds,
     .doc = "When an ObjectId was made, in seconds since 1970. It takes what ToObjectId takes.",
     .example = "ObjectIdToSeconds('5e0d5da5000000000000002a')",
     .result = "1577934245"},
    {.name = "ToBinary",
     .package = MONGO_FUNCTIONS,
     .overloads = OVERLOADS({"(any) -> bytearray", to_binary}),
     .doc = "Text or bytes, as a value that is stored as binary data of subtype 0.",
     .example = "ToBinary('oink')",
     .result = "oink"},
    {.name = "ToDBRef",
     .package = MONGO_FUNCTIONS,
     .overloads = OVERLOADS({"(map[]) -> bytearray", to_reference}),
     .doc = "A value that is stored as a DBRef, from a map of `$ref`, an ObjectId `$id` and "
            "optionally `$db`.",
     .example = "ToDBRef(TOMAP('\\$id', '5e0d5da5000000000000002a', '\\$ref', 'pigs'))",
     .result = "[$ref#pigs,$id#5e0d5da5000000000000002a]"},
    {.name = "GenMinKey",
     .package = MONGO_FUNCTIONS,
     .overloads = OVERLOADS({"() -> bytearray", extreme_key}),
     .variant = BSON_TYPE_MINKEY,
     .doc = "A value that is stored as MinKey, which MongoDB sorts before all others.",
     .example = "GenMinKey()",
     .result = "MinKey"},
    {.name = "GenMaxKey",
     .package = MONGO_FUNCTIONS,
     .overloads = OVERLOADS({"() -> bytearray", extreme_key}),
     .variant = BSON_TYPE_MAXKEY,
     .doc = "A value that is stored as MaxKey, which MongoDB sorts after all others.",
     .example = "GenMaxKey()",
     .result = "MaxKey"},
};

const Family mongo_family = FAMILY("MongoDB", functions);
