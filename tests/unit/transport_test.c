#include "base/file.h"
#include "base/pool.h"
#include "io/registry.h"
#include "io/targets.h"
#include "io/transport/file_blocks.h"
#include "io/transport/file_storer.h"
#include "io/transport/http.h"
#include "io/transport/s3_account.h"

#include <arpa/inet.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { THREADS = 4, BLOCKS_MAX = 1000 };

static char folder[] = "/tmp/mpig-test-XXXXXX";
static const Environment env = {.thread_count = THREADS};
static atomic_size_t framed_bytes;

static int enter_folder(void **state) {
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state) {
    return file_remove_tree(folder, &(Error){0}) ? 0 : -1;
}

/* Records end with ";", and none starts with "!". */
static size_t frame(const Framing *framing, Text bytes, const char **damage) {
    framed_bytes += bytes.length;
    const char *bad = memchr(bytes.bytes, '!', bytes.length);
    *damage = bad ? "a record starts with !" : NULL;
    const char *last = memrchr(bytes.bytes, ';', bad ? (size_t)(bad - bytes.bytes) : bytes.length);
    return last ? (size_t)(last + 1 - bytes.bytes) : 0;
}

typedef struct Reading {
    BlockSource *source;
    atomic_bool cancelled;
    Buffer blocks[BLOCKS_MAX];
    uint64_t offsets[BLOCKS_MAX];
    Context contexts[THREADS];
} Reading;

static void read_blocks(void *argument, size_t worker) {
    Reading *reading = argument;
    Context *context = &reading->contexts[worker];
    context->cancelled = &reading->cancelled;
    Block block = {0};
    while (reading->source->read(reading->source, &block, context) == READ_OK) {
        buffer_add_text(&reading->blocks[block.index], block.bytes);
        reading->offsets[block.index] = block.offset;
    }
    buffer_free(&block.storage);
}

/* Reads one file on several threads, and joins its blocks. */
static bool read_all(const char *location, const char *ending, Buffer *out, Error *err) {
    Framing framing = {frame, ending};
    Reading *reading = NEW(Reading);
    reading->source = file_blocks_open_location(&(StorageSpec){location}, &framing,
                                                &(ScanRequest){0}, &(Context){0});
    assert_non_null(reading->source);
    Pool *pool = pool_new(THREADS);
    pool_run(pool, read_blocks, reading);
    pool_free(pool);
    reading->source->close(reading->source);
    for (size_t i = 0; i < BLOCKS_MAX; i++) {
        Text bytes = buffer_text(&reading->blocks[i]);
        assert_true(!bytes.length ||
                    (text_ends_with(bytes, ";") && reading->offsets[i] == out->length));
        buffer_add_text(out, bytes);
        buffer_free(&reading->blocks[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
        if (context_failed(&reading->contexts[i]))
            *err = reading->contexts[i].err;
    free(reading);
    return err->kind == ERROR_NONE;
}

static void store(const char *location, Text bytes) {
    Arena arena = {0};
    Context context = {&env};
    const Storer *storer =
        registry_new_storer(&(StorageSpec){location}, &env, &arena, &context.err);
    Output *output = storer->open(storer, &context);
    assert_true(output->write(output, bytes, &context));
    assert_false(file_exists(location));
    assert_true(output->commit(output, &context));
    output->close(output);
    arena_free(&arena);
}

static void records_of_any_size_come_whole_and_in_order(void **state) {
    static const size_t sizes[] = {262143, 0, 32768, 32769, 229375, 700000, 5, 262144, 1};
    static const char *const locations[] = {"sizes", "sizes.gz", "sizes.bz2", "sizes.zst"};
    Buffer records = {0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        buffer_repeat(&records, (char)('a' + i), sizes[i]);
        for (size_t number = 0; number < 3000 * i + 1; number++)
            buffer_printf(&records, ";%zu", number * number);
    }
    size_t stored_length = records.length;
    buffer_add(&records, ";");
    for (size_t i = 0; i < COUNT_OF(locations); i++) {
        Buffer read = {0};
        store(locations[i], (Text){records.bytes, stored_length});
        assert_true(read_all(locations[i], ";", &read, &(Error){0}));
        assert_true(text_equal(buffer_text(&read), buffer_text(&records)));
        buffer_free(&read);
    }
    buffer_free(&records);
}

static void a_huge_record_is_not_framed_over_and_over(void **state) {
    Buffer record = {0}, read = {0};
    buffer_repeat(&record, 'x', 20 << 20);
    store("huge", buffer_text(&record));
    framed_bytes = 0;
    assert_true(read_all("huge", ";", &read, &(Error){0}));
    assert_int_equal(read.length, record.length + 1);
    assert_true(framed_bytes <= 3 * record.length);
    buffer_free(&record);
    buffer_free(&read);
}

static void damage_and_a_cut_record_are_placed(void **state) {
    Buffer records = {0}, read = {0};
    Error err = {0};
    buffer_repeat(&records, ';', 600000);
    buffer_add(&records, "abc");
    store("cut", buffer_text(&records));
    assert_false(read_all("cut", NULL, &read, &err));
    assert_string_equal(
        err.message,
        "\"cut/part-m-00000\" is cut off at byte 600000: its last record does not end");
    records.bytes[300000] = '!';
    store("bad", buffer_text(&records));
    read.length = 0;
    assert_false(read_all("bad", NULL, &read, &err));
    assert_string_equal(err.message,
                        "\"bad/part-m-00000\" is damaged at byte 300000: a record starts with !");
    assert_true(read.length <= 300000);
    buffer_free(&records);
    buffer_free(&read);
}

static void every_cut_of_a_compressed_file_is_an_error(void **state) {
    static const char *const paths[][2] = {{"z.gz", "z.gz/part-m-00000.gz"},
                                           {"z.bz2", "z.bz2/part-m-00000.bz2"},
                                           {"z.zst", "z.zst/part-m-00000.zst"}};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Buffer whole = {0}, read = {0};
        store(paths[i][0], text_of("one;two;three;"));
        assert_true(file_read(paths[i][1], &whole, &(Error){0}));
        for (size_t length = whole.length; length-- > 0;) {
            Error err = {0};
            assert_int_equal(truncate(paths[i][1], (off_t)length), 0);
            read.length = 0;
            assert_false(read_all(paths[i][0], ";", &read, &err));
            assert_non_null(strstr(err.message, "is cut off"));
        }
        buffer_free(&whole);
        buffer_free(&read);
    }
}

static bool add_edge(const FileStorer *storer, Buffer *out, Context *context) {
    buffer_add(out, "edge;");
    return true;
}

static void write_through(FileStorer *storer, const char *location, Text bytes) {
    Context context = {&env};
    file_storer_init(storer, &(StorageSpec){location});
    Output *output = storer->storer.open(&storer->storer, &context);
    assert_true(output->write(output, bytes, &context) && output->commit(output, &context));
    output->close(output);
}

static void a_part_has_its_header_and_trailer(void **state) {
    Buffer read = {0};
    FileStorer storer = {.add_header = add_edge, .add_trailer = add_edge, .part_suffix = ".x"};
    write_through(&storer, "edges.gz", text_of("row;"));
    assert_true(read_all("edges.gz/part-m-00000.x.gz", NULL, &read, &(Error){0}));
    assert_string_equal(buffer_string(&read), "edge;row;edge;");
    buffer_free(&read);
}

static void sections_reach_their_files_in_order(void **state) {
    static const char *const paths[] = {"set/a", "set/b/c/d.gz", "set/b/e.zst"};
    Buffer sections = {0}, expected[COUNT_OF(paths)] = {0};
    for (size_t row = 0; row < 600000; row++) {
        size_t file = row % COUNT_OF(paths);
        size_t section = file_section_begin(&sections, text_of(paths[file] + strlen("set/")));
        buffer_printf(&sections, "%zu;", row);
        buffer_printf(&expected[file], "%zu;", row);
        file_section_end(&sections, section);
    }
    write_through(&(FileStorer){.has_sections = true}, "set", buffer_text(&sections));
    assert_true(file_exists("set/_SUCCESS") && !file_exists("set/part-m-00000"));
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Buffer read = {0};
        assert_true(read_all(paths[i], NULL, &read, &(Error){0}));
        assert_true(text_equal(buffer_text(&read), buffer_text(&expected[i])));
        buffer_free(&read);
        buffer_free(&expected[i]);
    }
    buffer_free(&sections);
}

static void overlaps_follow_folders_globs_and_links(void **state) {
    static const struct {
        const char *loaded, *stored;
        bool overlaps;
    } pairs[] = {
        {"out", "./out/", true},
        {"out/part-*", "out", true},
        {"in,o?t", "out", true},
        {"{in,out}/x", "out", true},
        {"logs", "logs/2020/a", true},
        {"here/out", "x/../out", true},
        {"s3n://key:se/cret@b/out/p*", "s3://b//out/", true},
        {"s3://a/out", "s3://b/out", false},
        {"/out", "s3://b/out", false},
        {"out2", "out", false},
        {"logs/a*", "logs/b", false},
        {"mongodb://a/db.c?x=/y", "mongodb://u:p@b/db.c", true},
        {"mongodb://a/db.c", "mongodb://a/db.d", false},
        {"dump/db/c.bson", "mongodb://a/db.c", true},
        {"mongodb://a/db.c", "out", false},
    };
    Environment with_dump = {.mongo_target = "dump"};
    assert_int_equal(symlink(".", "here"), 0);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (locations_overlap(pairs[i].loaded, pairs[i].stored, &with_dump) != pairs[i].overlaps)
            fail_msg("%s and %s", pairs[i].loaded, pairs[i].stored);
}

static void amazons_addresses_are_built_as_documented(void **state) {
    static const char *const rows[][3] = {
        {"logs", "eu-west-1", "https://logs.s3.eu-west-1.amazonaws.com"},
        {"my.logs", "us-east-1", "https://s3.us-east-1.amazonaws.com/my.logs"},
        {"logs", "cn-north-1", "https://logs.s3.cn-north-1.amazonaws.com.cn"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(
            s3_bucket_url(&(S3Account){.region = rows[i][1]}, text_of(rows[i][0]), &arena),
            rows[i][2]);
    arena_free(&arena);
}

/* Only the check is called: no socket is opened. */
static bool is_metadata(const char *text) {
    struct sockaddr_in narrow = {AF_INET};
    struct sockaddr_in6 wide = {AF_INET6};
    if (inet_pton(AF_INET, text, &narrow.sin_addr))
        return address_is_metadata((struct sockaddr *)&narrow);
    assert_true(inet_pton(AF_INET6, text, &wide.sin6_addr));
    return address_is_metadata((struct sockaddr *)&wide);
}

static void metadata_addresses_are_told_apart(void **state) {
    assert_true(is_metadata("169.254.1.1") && is_metadata("::ffff:169.254.1.1") &&
                is_metadata("fd00:ec2::1"));
    assert_false(is_metadata("127.0.0.1") || is_metadata("::ffff:127.0.0.1") || is_metadata("::1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_of_any_size_come_whole_and_in_order),
        cmocka_unit_test(a_huge_record_is_not_framed_over_and_over),
        cmocka_unit_test(damage_and_a_cut_record_are_placed),
        cmocka_unit_test(every_cut_of_a_compressed_file_is_an_error),
        cmocka_unit_test(a_part_has_its_header_and_trailer),
        cmocka_unit_test(sections_reach_their_files_in_order),
        cmocka_unit_test(amazons_addresses_are_built_as_documented),
        cmocka_unit_test(metadata_addresses_are_told_apart),
        cmocka_unit_test(overlaps_follow_folders_globs_and_links),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
