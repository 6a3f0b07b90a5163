/* HiveQL's digests, and its numbers and bytes in other bases. */
#include "stdlib/hashes.h"
#include "stdlib/hive.h"
#include "stdlib/java_hashes.h"

#include <zlib.h>

enum { BASE_MAX = 36 };

static const char base_digits[BASE_MAX + 1] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static Value digest(Call *call, const char *algorithm, Value bytes) {
    return hex_of(call, call_digest(call, algorithm, value_text(bytes)));
}

static Value md5(Call *call, const Value *args) {
    return digest(call, "MD5", args[0]);
}

static Value sha1(Call *call, const Value *args) {
    return digest(call, "SHA1", args[0]);
}

static Value sha2(Call *call, const Value *args) {
    int64_t bits = args[1].integer;
    const char *algorithm = bits == 224                ? "SHA224"
                            : bits == 256 || bits == 0 ? "SHA256"
                            : bits == 384              ? "SHA384"
                            : bits == 512              ? "SHA512"
                                                       : NULL;
    return algorithm ? digest(call, algorithm, args[0]) : value_null();
}

static Value checksum(Call *call, const Value *args) {
    return value_long((int64_t)crc32(0, (const Bytef *)args[0].bytes, args[0].length));
}

/* The one that chooses Hive's buckets. It takes text as signed bytes. */
static Value hash(Call *call, const Value *args) {
    uint32_t total = 0;
    for (size_t i = 0; i < call->arg_count; i++) {
        int32_t part = 0;
        if (type_is_text(args[i].type))
            for (size_t j = 0; j < args[i].length; j++)
                part = (int32_t)(31 * (uint32_t)part + (uint32_t)(int8_t)args[i].bytes[j]);
        else if (!value_is_null(args[i]))
            java_hash_code(args[i], &part);
        total = 31 * total + (uint32_t)part;
    }
    return value_int((int32_t)total);
}

static Value base64(Call *call, const Value *args) {
    return base64_of(call, value_text(args[0]));
}

static Value in_base(Call *call, uint64_t number, unsigned base, bool has_minus) {
    char digits[1 + 64], *end = digits + sizeof digits, *first = end;
    do
        *--first = base_digits[number % base];
    while (number /= base);
    if (has_minus)
        *--first = '-';
    buffer_add_text(call_text(call), text_between(first, end));
    return call_text_result(call);
}

static Value binary_digits(Call *call, const Value *args) {
    return in_base(call, (uint64_t)args[0].integer, 2, false);
}

static Value hex(Call *call, const Value *args) {
    if (type_is_integer(args[0].type))
        return in_base(call, (uint64_t)args[0].integer, 16, false);
    if (!call_check_length(call, 2 * (uint64_t)args[0].length))
        return value_null();
    Buffer *out = call_text(call);
    for (size_t i = 0; i < args[0].length; i++) {
        buffer_add_char(out, base_digits[(uint8_t)args[0].bytes[i] >> 4]);
        buffer_add_char(out, base_digits[args[0].bytes[i] & 15]);
    }
    return call_text_result(call);
}

/* An odd number of digits has a zero in front. */
static Value unhex(Call *call, const Value *args) {
    size_t odd = args[0].length % 2, length = args[0].length / 2 + odd;
    uint8_t *bytes = arena_zeroed(call->arena, length);
    for (size_t i = 0; i < args[0].length; i++) {
        int digit = hex_digit(args[0].bytes[i]);
        if (digit < 0)
            return call_warn(call, "got text that is not hexadecimal", args[0]);
        bytes[(i + odd) / 2] = (uint8_t)(bytes[(i + odd) / 2] << 4 | digit);
    }
    return value_bytearray((Text){(const char *)bytes, length});
}

/* As far as the digits go. A number that is too large becomes the largest. */
static uint64_t read_in_base(Text text, unsigned base) {
    uint64_t number = 0;
    for (const char *at = text.bytes; at < text_end(text); at++) {
        unsigned digit = is_digit(*at)    ? (unsigned)(*at - '0')
                         : is_letter(*at) ? (unsigned)((*at | 0x20) - 'a' + 10)
                                          : BASE_MAX;
        if (digit >= base)
            break;
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return UINT64_MAX;
    }
    return number;
}

/* The result is unsigned, unless its base is given as negative. */
static Value change_base(Call *call, const Value *args) {
    Text text = text_trim(value_text(args[0]));
    bool is_signed = args[2].integer < 0, has_minus = text_starts_with(text, "-");
    int64_t from = args[1].integer, to = is_signed ? -args[2].integer : args[2].integer;
    if (!text.length || from < 2 || from > BASE_MAX || to < 2 || to > BASE_MAX)
        return value_null();
    uint64_t number = read_in_base(text_from(text, has_minus), (unsigned)from);
    bool has_top_bit = number > INT64_MAX;
    if (is_signed)
        return in_base(call, has_top_bit ? -number : number, (unsigned)to,
                       has_minus || has_top_bit);
    return in_base(call,
                   !has_minus    ? number
                   : has_top_bit ? UINT64_MAX
                                 : -number,
                   (unsigned)to, false);
}

static const Function functions[] = {
    HIVE_BODY("md5", md5),
    HIVE_BODY("sha1", sha1),
    HIVE_BODY("sha2", sha2),
    HIVE_BODY("crc32", checksum),
    HIVE_BODY("hash", hash, .takes_nulls = true),
    HIVE_BODY("base64", base64),
    HIVE_BODY("unbase64", base64_bytes),
    HIVE_BODY("bin", binary_digits),
    HIVE_BODY("hex", hex),
    HIVE_BODY("unhex", unhex),
    HIVE_BODY("conv", change_base),
};

const Family hive_encoding_family = FAMILY(NULL, functions);
