#include "seeded.h"

#include "io/transport/compression.h"

/* Feeds the decompressor `step` bytes at a time. False unless the last frame ends with the input.
 */
static bool decompress(const Codec *codec, Text packed, size_t step, Buffer *out) {
    const Coder *coder = &codec->decompressor;
    void *frame = coder->start();
    bool ok = true;
    out->length = 0;
    while (ok && (frame || packed.length)) {
        frame = frame ? frame : coder->start();
        size_t room = 1 + next_below(5000);
        CodecFlow flow = {
            {packed.bytes, size_min(packed.length, step)}, buffer_reserve(out, room), room};
        CodecResult result = coder->step(frame, &flow);
        ok = result == CODEC_FRAME_END ||
             (result == CODEC_MORE && (packed.length || flow.room < room));
        out->length += room - flow.room;
        packed = text_between(flow.in.bytes, text_end(packed));
        if (!ok || result == CODEC_FRAME_END) {
            coder->end(frame);
            frame = NULL;
        }
    }
    return ok;
}

static void frames_survive_any_pieces_and_no_cut(void **state) {
    const Codec *const codecs[] = {&codec_gzip, &codec_bzip2, &codec_zstd};
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        Buffer plain = {0}, packed = {0}, out = {0};
        Error err = {0};
        size_t last_frame = 0;
        for (size_t frame = 0; frame < 6; frame++) {
            size_t start = plain.length;
            for (size_t line = 0; line < 100 * (frame % 4); line++)
                buffer_printf(&plain, "%zu\n", next_below(1000));
            last_frame = packed.length;
            assert_true(compress_frame(&packed, codecs[i], text_from(buffer_text(&plain), start),
                                       "", &err));
        }
        for (size_t step = 1; step < 3000; step += 1 + step / 8) {
            assert_true(decompress(codecs[i], buffer_text(&packed), step, &out));
            assert_true(text_equal(buffer_text(&out), buffer_text(&plain)));
        }
        for (size_t end = last_frame + 1; end < packed.length; end++)
            assert_false(decompress(codecs[i], (Text){packed.bytes + last_frame, end - last_frame},
                                    100, &out));
        packed.bytes[packed.length - 3] ^= 1; /* In a checksum or a length. */
        assert_false(decompress(codecs[i], buffer_text(&packed), 100, &out));
        buffer_free(&plain);
        buffer_free(&packed);
        buffer_free(&out);
    }
}

/* With an extra field, a name and a comment. */
static void a_gzip_header_may_come_in_pieces(void **state) {
    static const char packed[] = "\x1F\x8B\x08\x1C\0\0\0\0\0\x03"
                                 "\x06\0BC\x02\0\x1B\0"
                                 "in.tsv\0"
                                 "note\0"
                                 "\x01\x01\0\xFE\xFF"
                                 "a"
                                 "\x43\xBE\xB7\xE8\x01\0\0\0";
    Buffer out = {0};
    for (size_t step = 1; step < sizeof packed; step++) {
        assert_true(decompress(&codec_gzip, (Text){packed, sizeof packed - 1}, step, &out));
        assert_string_equal(buffer_string(&out), "a");
    }
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_survive_any_pieces_and_no_cut),
        cmocka_unit_test(a_gzip_header_may_come_in_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
