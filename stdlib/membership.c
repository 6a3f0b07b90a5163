/* Tests of whether a value is in a set that was stored earlier: a Bloom filter, or lines of text.
 */

#include "base/utf8.h"
#include "data/number.h"
#include "io/format/lines.h"
#include "io/transport/input_file.h"
#include "io/transport/listing.h"
#include "io/transport/remap.h"
#include "stdlib/collections.h"
#include "stdlib/java_hashes.h"
#include "stdlib/sprintf.h"

/* A filter is kept as Hadoop writes it, so that those which Pig stored can be read: the version,
 * the number of hashes, their kind, the number of bits, and the bits. Numbers are big-endian. */
enum { HASH_COUNT_AT = 4, KIND_AT = 8, BIT_COUNT_AT = 9, BITS_AT = 13, HASH_COUNT_MAX = 1000 };

typedef struct FilterShape {
    uint32_t hash_count, bit_count;
    bool is_murmur;
} FilterShape;

static size_t filter_size(FilterShape shape) {
    return BITS_AT + ((size_t)shape.bit_count + 7) / 8;
}

static bool shape_is_valid(FilterShape shape) {
    return shape.hash_count && shape.hash_count <= HASH_COUNT_MAX && shape.bit_count &&
           shape.bit_count <= INT32_MAX;
}

static bool read_shape(Text filter, FilterShape *shape) {
    if (filter.length < BITS_AT || load_u32(filter.bytes) != UINT32_MAX)
        return false;
    *shape = (FilterShape){__builtin_bswap32(load_u32(filter.bytes + HASH_COUNT_AT)),
                           __builtin_bswap32(load_u32(filter.bytes + BIT_COUNT_AT)),
                           filter.bytes[KIND_AT]};
    return shape_is_valid(*shape) && filter_size(*shape) <= filter.length;
}

/* Each hash is the seed of the next. */
static size_t next_bit(FilterShape shape, Text key, uint32_t *hash) {
    *hash = (shape.is_murmur ? hash_murmur2 : hash_jenkins)(key, *hash);
    return (*hash >> 31 ? -*hash : *hash) % shape.bit_count;
}

static Text key_of(Call *call, Items fields) {
    Value key = fields.count == 1 ? fields.at[0] : value_tuple(fields.at, fields.count);
    return type_is_text(key.type) ? value_text(key) : printed_text(call, key);
}

static Value build_filter(Call *call, const Value *args) {
    FilterShape shape = *(const FilterShape *)call->data;
    uint8_t *filter = arena_zeroed(call->arena, filter_size(shape));
    store_u32(filter, UINT32_MAX);
    store_u32(filter + HASH_COUNT_AT, __builtin_bswap32(shape.hash_count));
    filter[KIND_AT] = shape.is_murmur;
    store_u32(filter + BIT_COUNT_AT, __builtin_bswap32(shape.bit_count));
    Items tuples = value_items(args[0], call->arena);
    for (size_t i = 0; i < tuples.count; i++) {
        Text key = key_of(call, value_items(tuples.at[i], call->arena));
        for (uint32_t round = 0, hash = 0; round < shape.hash_count; round++) {
            size_t bit = next_bit(shape, key, &hash);
            filter[BITS_AT + bit / 8] |= 1 << bit % 8;
        }
    }
    return value_bytearray((Text){(const char *)filter, filter_size(shape)});
}

static bool bind_shape(Binding *binding) {
    int64_t bit_count, hash_count, key_count;
    double rate;
    if (!binding_expect_options(binding, 3, 4))
        return false;
    const char *const *options = binding->options;
    if (!strcasestr(options[0], "jenkins") && !strcasestr(options[0], "murmur"))
        return binding_fail(binding, "the hash is 'jenkins' or 'murmur', not \"%s\"", options[0]);
    if (binding->option_count == 4) {
        if (!binding_integer_option(binding, 2, 1, &bit_count) ||
            !binding_integer_option(binding, 3, 1, &hash_count))
            return false;
    } else {
        if (!binding_integer_option(binding, 1, 1, &key_count) ||
            !binding_fraction_option(binding, 2, &rate))
            return false;
        bit_count =
            number_double_to_int(-(double)key_count * log((double)(float)rate) / (M_LN2 * M_LN2));
        hash_count = (int64_t)fmax(0.7 * (double)bit_count / (double)key_count, 1);
    }
    FilterShape shape = {(uint32_t)hash_count, (uint32_t)bit_count,
                         !strcasestr(options[0], "jenkins")};
    binding->data = arena_copy(binding->arena, &shape, sizeof shape);
    return shape_is_valid(shape) ||
           binding_fail(binding, "a filter needs bits, and at most %d hashes", HASH_COUNT_MAX);
}

/* The files at `location`, each followed by a line break. */
static bool read_files(const char *location, Buffer *out, Arena *arena, Error *err) {
    Listing listing = {0};
    bool ok = listing_add_location(&listing, location, arena, err);
    for (size_t i = 0; ok && i < listing.count; i++) {
        const Codec *codec;
        ok = codec_for_path(listing.paths[i], &codec, err) &&
             input_file_read_whole(listing.paths[i], codec, out, err);
        if (out->length && !text_ends_with(buffer_text(out), "\n"))
            buffer_add_char(out, '\n');
    }
    return ok;
}

static void *prepare_files(Call *call, Text location, const Preparer *preparer) {
    const Environment *env = call->context->env;
    if (env->remaps.count)
        location = text_of(remap_list(arena_string(call->arena, location), env, call->arena));
    Value moved = value_chararray(location);
    return call_prepare(call, &moved, 0, preparer);
}

static void *load_filter(Text location, Arena *arena, Error *err) {
    Buffer contents = {0};
    bool ok = read_files(location.bytes, &contents, arena, err);
    Text *filter = ARENA_NEW(arena, Text);
    filter->length = contents.length;
    filter->bytes = buffer_finish(&contents, arena);
    return ok ? filter : NULL;
}

static Value may_contain(Call *call, const Value *args) {
    static const Preparer preparer = {load_filter};
    const Value *location = call->data;
    if (!location && value_is_null(args[0]))
        return value_null();
    Text given = !location && type_is_text(args[0].type) ? value_text(args[0]) : text_of("");
    const Text *filter = location ? prepare_files(call, value_text(*location), &preparer) : &given;
    FilterShape shape;
    if (!filter || !read_shape(*filter, &shape))
        return call_fail(call, "%s is not a filter that BuildBloom made",
                         location ? call_quote(call, *location) : "the first argument");
    Text key = key_of(call, (Items){args + !location, call->arg_count - !location});
    for (uint32_t round = 0, hash = 0; round < shape.hash_count; round++) {
        size_t bit = next_bit(shape, key, &hash);
        if (!(filter->bytes[BITS_AT + bit / 8] & 1 << bit % 8))
            return value_boolean(false);
    }
    return value_boolean(true);
}

static bool bind_location(Binding *binding) {
    Value location = value_chararray(binding_option(binding, 0, ""));
    if (binding->option_count)
        binding->data = arena_copy(binding->arena, &location, sizeof location);
    else if (binding->arg_count < 2 && !exprs_have_spread(binding->args, binding->arg_count))
        return binding_fail(binding,
                            "it needs a filter: as its first argument, or a path in DEFINE");
    return binding_expect_options(binding, 0, 1);
}

static void *load_lines(Text locations, Arena *arena, Error *err) {
    Buffer contents = {0};
    bool ok = read_files(locations.bytes, &contents, arena, err) &&
              lines_refuse_utf16(buffer_text(&contents), locations.bytes, CONVERT_UTF16, err);
    Map *lines = ok ? ARENA_NEW(arena, Map) : NULL;
    Text rest = utf8_without_mark(buffer_text(&contents));
    while (lines && rest.length) {
        Text line = {rest.bytes, 0};
        while (rest.bytes[line.length] != '\n' && rest.bytes[line.length] != '\r')
            line.length++;
        map_put(lines, line, lines, arena);
        rest = text_from(rest, line.length);
        rest = text_from(rest, 1 + text_starts_with(rest, "\r\n"));
    }
    buffer_free(&contents);
    return lines;
}

static Value is_line(Call *call, const Value *args) {
    static const Preparer preparer = {load_lines};
    Text key = printed_text(call, args[0]);
    Buffer *list = call_text(call);
    for (size_t i = 1; i < call->arg_count; i++) {
        buffer_add(list, i > 1 ? "," : "");
        buffer_add_text(list, value_text(args[i]));
    }
    const Map *lines = prepare_files(call, buffer_text(list), &preparer);
    return value_int(lines && map_get(lines, key));
}

static const Function functions[] = {
    {.name = "BuildBloom",
     .overloads = OVERLOADS({"(keys:{}) -> bytearray", build_filter}),
     .bind = bind_shape,
     .doc = "A Bloom filter of a bag, in Hadoop's format. DEFINE gives 'jenkins' or 'murmur', then "
            "the number of keys and the rate of false positives, or else 'fixed' and the numbers "
            "of bits and of hashes.",
     .define = "'jenkins', '100', '0.01'",
     .example = "Bloom(BuildBloom({('sow'), ('boar')}), 'sow')",
     .result = "true"},
    {.name = "Bloom",
     .overloads = OVERLOADS({"(any, any...) -> boolean", may_contain}),
     .takes_nulls = true,
     .bind = bind_location,
     .doc = "False if a key is surely not in a filter. The filter is the first argument, or is "
            "read from the folder that DEFINE names, where an earlier STORE and `exec` put it.",
     .example = "Bloom(null, 'sow') IS NULL",
     .result = "true"},
    {.name = "LookupInFiles",
     .package = PIGGYBANK_STRING,
     .overloads = OVERLOADS({"(any, path:chararray, chararray...) -> int", is_line}),
     .doc = "1 if the value is a line in any of the files, or else 0.",
     .example = "LookupInFiles('sow', '/dev/null')",
     .result = "0"},
};

const Family membership_family = FAMILY("Stored sets", functions);
