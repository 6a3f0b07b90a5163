/* The targets whose input is a file for a loader, after one byte. That byte's low half picks one of
 * the target's LOADs, and its high half which fields are wanted. */
#include "base/hash.h"
#include "data/cast.h"
#include "data/format.h"
#include "data/schema_parser.h"
#include "io/format/bin/bin_storage.h"
#include "io/format/bson/bson_text.h"
#include "io/registry.h"
#include "io/transport/file_blocks.h"
#include "parser/parser.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <xxhash.h>

typedef struct Load {
    const char *using, *as;
    const char *location; /* If it is not the file's name. */
} Load;

#define SCALARS                                                                                    \
    "k:chararray, v:int, l:long, f:float, d:double, b:boolean, t:datetime, n:bigdecimal, "         \
    "i:biginteger"
#define NESTED                                                                                     \
    "k, m:map[int], at:(x:int, y:chararray), b:{(x:int, y:map[])}, tags:{(t:chararray)}, "         \
    "v:map[], t:tuple(), s:bag{}"

static const Usage *choose_usage(unsigned choice, Arena *arena) {
    if (choice % 4 == 0)
        return &usage_whole;
    Usage *row = ARENA_NEW(arena, Usage);
    for (size_t i = 0; i < 8; i++) {
        if (choice >> (i % 2) & 1)
            continue;
        Usage *field = usage_add_position(row, i, arena);
        field->is_whole = choice & 4;
        usage_add_position(field, choice / 8, arena)->is_whole = true;
        usage_add_key(field, text_of("v"), arena)->is_whole = true;
        usage_add_key(usage_add_key(field, text_of("at"), arena), text_of("x"), arena)->is_whole =
            true;
    }
    return row;
}

/* Does what the casts of AS and a DUMP would. */
static void check_batch(Trial *trial, const Loader *loader, const Batch *batch) {
    Arena arena = {0};
    Buffer text = {0}, scratch = {0};
    const Schema *as = loader->spec.schema;
    for (size_t i = 0; i < batch->width * batch->count; i++, text.length = 0) {
        Value value = batch->columns[i / batch->count][i % batch->count];
        Field field = schema_field(loader->schema, i / batch->count);
        assert(field.type == TYPE_BYTEARRAY || value_is_null(value) || value.type == field.type);
        check_value(value, &arena);
        value_format(&text, value);
        field =
            loader->schema ? schema_field(as, i / batch->count) : (Field){.type = TYPE_TUPLE, as};
        check_value(value_cast(value, &field, &(Cast){&arena, &scratch, trial->env.zone}), &arena);
    }
    buffer_free(&scratch);
    buffer_free(&text);
    arena_free(&arena);
}

/* The decoder gets a copy with no more after it than it is promised, so that overruns are seen. */
static bool decode(Trial *trial, const Loader *loader, Decoder *decoder, Block block) {
    char *copy = memory_alloc(block.bytes.length + BLOCK_PADDING);
    memset(mempcpy(copy, block.bytes.length ? block.bytes.bytes : "", block.bytes.length), '1',
           BLOCK_PADDING);
    block.bytes.bytes = copy;
    decoder->start(decoder, &block);
    ReadResult result;
    for (const Batch *batch; (result = decoder->next(decoder, &batch)) == READ_OK;)
        check_batch(trial, loader, batch);
    free(copy);
    return result == READ_END && !context_failed(&trial->context);
}

static bool scan(Trial *trial, const Loader *loader, const ScanRequest *request) {
    Context *context = &trial->context;
    BlockSource *source = loader->open(loader, request, context);
    if (!source)
        return false;
    Decoder *decoder = loader->new_decoder(loader, request, context);
    Block block = {0};
    ReadResult result = decoder ? READ_OK : READ_FAILED;
    while (result == READ_OK && (result = source->read(source, &block, context)) == READ_OK)
        result = decode(trial, loader, decoder, block) ? READ_OK : READ_FAILED;
    if (decoder)
        decoder->free(decoder);
    buffer_free(&block.storage);
    source->close(source);
    return result == READ_END;
}

static void load(Trial *trial, const char *file, const Load *loads, size_t count) {
    Arena *arena = &trial->arena;
    Error *err = &trial->context.err;
    uint8_t choice = take_byte(trial);
    const Load *chosen = &loads[choice % 16 % count];
    AstFunction using;
    const Schema *as = NULL;
    bool is_understood = parser_parse_function("USING", chosen->using, arena, &using, err) &&
                         (!chosen->as || schema_parse_text(chosen->as, arena, &as, err));
    assert(is_understood);
    write_file(file, trial->input);
    StorageSpec spec = {chosen->location ? chosen->location : file,
                        NULL,
                        using.name,
                        using.options,
                        using.option_count,
                        as};
    const Loader *loader = registry_new_loader(&spec, &trial->env, arena, err);
    if (!loader ||
        !scan(trial, loader, &(ScanRequest){choose_usage(choice / 16, arena), .limit = -1}))
        check_error(err);
}

void fuzz_text(Trial *trial) {
    static const Load loads[] = {
        {"PigStorage()"},
        {"PigStorage()", SCALARS},
        {"PigStorage()", NESTED},
        {"PigStorage('::', '-tagFile -tagOffset')", SCALARS},
        {"PigStorage(',')", "a, b, c"},
        {"TextLoader()"},
        {"CombinedLogLoader()"},
        {"CommonLogLoader()"},
        {"XMLLoader('a')"},
        {"XMLLoader('item')"},
        {"FixedWidthLoader('1-6, 7-9, 10-', 'SKIP_HEADER', 'k:chararray, v:int, p:double')"},
        {"MyRegExLoader('(\\\\w+)\\\\s(.)?')"},
    };
    load(trial, "in.txt", loads, COUNT_OF(loads));
}

void fuzz_csv(Trial *trial) {
    static const Load loads[] = {
        {"CSV()"},
        {"CSV()", "k:chararray, v:double"},
        {"CSV('header=false')", SCALARS},
        {"CSV('header=ignore', 'totals=skip', 'dates=mdy')", "t:datetime, d:double, k, m:map[]"},
        {"CSV('skip=1', 'decimal=,', 'totals=keep', 'dates=dmy', 'formulas=keep')"},
        {"CSV(';', 'header=true', 'encoding=windows-1252')"},
        {"CSVExcelStorage()"},
        {"CSVExcelStorage(',', 'YES_MULTILINE', 'UNIX', 'SKIP_INPUT_HEADER')", SCALARS},
        {"CSVLoader()", "a, b:int, c"},
    };
    load(trial, "in.csv", loads, COUNT_OF(loads));
}

void fuzz_json(Trial *trial) {
    static const Load loads[] = {
        {"JsonLoader('" SCALARS "')"},
        {"JsonLoader('" NESTED "')"},
        {"JsonLoader()"},
        {"com.twitter.elephantbird.pig.load.JsonLoader()"},
        {"com.twitter.elephantbird.pig.load.JsonLoader('-nestedLoad')"},
        {"ExtendedJson()"},
        {"ExtendedJson()", SCALARS},
        {"ExtendedJson()", NESTED},
    };
    Arena *arena = &trial->arena;
    Text document;
    const char *setting = arena_string(arena, text_from(trial->input, trial->input.length > 0));
    if (bson_parse_legacy_json(setting, "it", arena, &document, &(Error){0}))
        assert(bson_is_sound(document));
    load(trial, "in.json", loads, COUNT_OF(loads));
}

void fuzz_bson(Trial *trial) {
    static const Load loads[] = {
        {"BSONLoader()"},
        {"BSONLoader('k', '" SCALARS "')"},
        {"BSONLoader('id', '" NESTED "')"},
        {"BSONLoader('id', 'id:chararray, v:chararray, at:chararray, m')"},
        {"BSONLoader()", NESTED},
        {"MongoLoader('k, v, at, m, b', 'k')", .location = "mongodb://host/d.c"},
        {"MongoLoader()", .location = "mongodb://host/d.c"},
    };
    trial->env.mongo_target = "in.bson";
    load(trial, "in.bson", loads, COUNT_OF(loads));
}

void fuzz_archive(Trial *trial) {
    static const Load loads[] = {
        {"BSONLoader()"},
        {"BSONLoader()", .location = "in.archive#d.a"},
        {"BSONLoader('id', 'k:chararray, v:int')", .location = "in.archive#d.b"},
    };
    load(trial, "in.archive", loads, COUNT_OF(loads));
}

void fuzz_avro(Trial *trial) {
    static const Load loads[] = {
        {"AvroStorage()"},
        {"org.apache.pig.piggybank.storage.avro.AvroStorage()"},
        {"AvroStorage('{\"type\":\"record\",\"name\":\"r\",\"fields\":[{\"name\":\"k\",\"type\":["
         "\"null\",\"string\"],\"default\":null},"
         "{\"name\":\"v\",\"type\":[\"null\",\"double\"],\"default\":null}]}')"},
    };
    load(trial, "in.avro", loads, COUNT_OF(loads));
}

/* No mutation would get past the checksums, so they are made right. */
static void mend_checksums(char *at, const char *end) {
    for (size_t size; end - at >= BIN_CHUNK_START; at += size) {
        size = BIN_CHUNK_START + (size_t)load_u32(at + BIN_CHUNK_START - sizeof(uint32_t));
        if (size > (size_t)(end - at))
            return;
        store_u64(at, XXH3_64bits(at + BIN_CHECKSUM_SIZE, size - BIN_CHECKSUM_SIZE));
    }
}

void fuzz_bin_storage(Trial *trial) {
    static const Load loads[] = {{"BinStorage()"}, {"BinStorage()", NESTED}};
    char *copy = arena_copy(&trial->arena, trial->input.bytes, trial->input.length);
    trial->input.bytes = copy;
    mend_checksums(copy + size_min(1 + BIN_MAGIC_SIZE, trial->input.length),
                   text_end(trial->input));
    load(trial, "in.bin", loads, COUNT_OF(loads));
}
