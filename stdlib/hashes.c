/* Digests and encodings of text, which is taken as UTF-8. */
#include "stdlib/hashes.h"

#include "base/base64.h"
#include "base/hash.h"
#include "base/utf8.h"
#include "stdlib/hooks.h"
#include "stdlib/java_hashes.h"
#include "stdlib/packages.h"

#include <limits.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <zlib.h>

typedef struct DigestKind {
    const char *function, *option; /* A function's first kind is its default. */
    const char *algorithm;
    bool is_base64;
} DigestKind;

static const DigestKind kinds[] = {
    {"MD5", "hex", "MD5"}, {"MD5", "base64", "MD5", true}, {"SHA", "256", "SHA256"},
    {"SHA", "1", "SHA1"},  {"SHA", "384", "SHA384"},       {"SHA", "512", "SHA512"},
};

static bool bind_digest(Binding *binding) {
    for (const DigestKind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        binding->data = kind;
        if (strcmp(kind->function, binding->function->name) == 0 &&
            (!binding->option_count || strcmp(kind->option, binding->options[0]) == 0))
            return binding_expect_options(binding, 0, 1);
    }
    binding_fail(binding, "it does not know \"%s\"", binding->options[0]);
    return error_hint(binding->err, "%s", binding->function->doc);
}

static void *make_digester(Text algorithm, Arena *arena, Error *err) {
    EVP_MD *method = EVP_MD_fetch(NULL, algorithm.bytes, NULL);
    EVP_MD_CTX *digester = EVP_MD_CTX_new();
    bool ok = method && digester && EVP_DigestInit_ex2(digester, method, NULL);
    EVP_MD_free(method);
    if (ok)
        return digester;
    EVP_MD_CTX_free(digester);
    error_set(err, ERROR_DATA, NO_SPAN, "OpenSSL does not offer %s", algorithm.bytes);
    return NULL;
}

static void release_digester(void *digester) {
    EVP_MD_CTX_free(digester);
}

Value base64_of(Call *call, Text bytes) {
    if (bytes.length > INT_MAX / 2)
        return call_fail(call, "the text is longer than 1 GB");
    base64_encode(call_text(call), bytes);
    return call_text_result(call);
}

Text call_digest(Call *call, const char *algorithm, Text bytes) {
    static const Preparer preparer = {make_digester, release_digester};
    Value name = value_chararray(text_of(algorithm));
    EVP_MD_CTX *digester = call_prepare(call, &name, 0, &preparer);
    uint8_t *hash = arena_alloc(call->arena, EVP_MAX_MD_SIZE);
    unsigned length = 0;
    if (!digester || !EVP_DigestInit_ex2(digester, NULL, NULL) ||
        !EVP_DigestUpdate(digester, bytes.bytes, bytes.length) ||
        !EVP_DigestFinal_ex(digester, hash, &length))
        call_fail(call, "OpenSSL could not compute %s", algorithm);
    return (Text){(const char *)hash, length};
}

Value hex_of(Call *call, Text bytes) {
    buffer_add_hex(call_text(call), bytes);
    return call_text_result(call);
}

static Value digest(Call *call, const Value *args) {
    const DigestKind *kind = call->data;
    Text hash = call_digest(call, kind->algorithm, value_text(args[0]));
    return (kind->is_base64 ? base64_of : hex_of)(call, hash);
}

typedef enum HasherKind { MURMUR_32, MURMUR_128, SIP, CRC, ADLER, DIGEST } HasherKind;

typedef struct Hasher {
    const char *name;
    HasherKind kind;
    size_t seed_digits;
    uint64_t seed[2];
} Hasher;

static const Hasher hashers[] = {
    {"murmur3-32", MURMUR_32, 8},
    {"murmur3-128", MURMUR_128, 8},
    {"sip24", SIP, 32, {0x0706050403020100, 0x0f0e0d0c0b0a0908}},
    {"crc32", CRC},
    {"adler32", ADLER},
    {"md5", DIGEST},
    {"sha1", DIGEST},
    {"sha256", DIGEST},
    {"sha512", DIGEST},
};

static bool read_seed(Text digits, Hasher *hasher) {
    hasher->seed[0] = hasher->seed[1] = 0;
    if (digits.length != hasher->seed_digits)
        return false;
    for (size_t i = 0; i < digits.length; i++) {
        if (hex_digit(digits.bytes[i]) < 0)
            return false;
        hasher->seed[i / 16] = hasher->seed[i / 16] << 4 | (unsigned)hex_digit(digits.bytes[i]);
    }
    return true;
}

static bool bind_hasher(Binding *binding) {
    Text name = binding_option(binding, 0, hashers->name);
    for (const Hasher *known = hashers; known < hashers + COUNT_OF(hashers); known++) {
        if (!text_is(name, known->name))
            continue;
        Hasher *hasher = arena_copy(binding->arena, known, sizeof *known);
        binding->data = hasher;
        return binding_expect_options(binding, 0, known->seed_digits ? 2 : 1) &&
               (binding->option_count < 2 || read_seed(text_of(binding->options[1]), hasher) ||
                binding_fail(binding, "the seed must be %zu hex digits", known->seed_digits));
    }
    binding_fail(binding, "it does not know \"%s\"", name.bytes);
    return error_hint(binding->err, "%s", binding->function->doc);
}

static bool bind_random_seed(Binding *binding) {
    return binding_expect_options(binding, 0, 1) && bind_hasher(binding) &&
           (((const Hasher *)binding->data)->seed_digits ||
            binding_fail(binding, "\"%s\" takes no seed", binding->options[0]));
}

static bool sip_hash(Text text, const uint64_t key[2], uint64_t *hash) {
    size_t size = sizeof *hash;
    const OSSL_PARAM settings[] = {OSSL_PARAM_size_t(OSSL_MAC_PARAM_SIZE, &size), OSSL_PARAM_END};
    return EVP_Q_mac(NULL, "SIPHASH", NULL, NULL, settings, key, 2 * sizeof *key,
                     (const uint8_t *)text.bytes, text.length, (uint8_t *)hash, size, NULL) != NULL;
}

/* Guava prints a hash's bytes from the least significant. */
static Value hash_as_guava(Call *call, const Hasher *hasher, Text text) {
    uint64_t hash[2];
    size_t size = sizeof(uint32_t);
    switch (hasher->kind) {
    case MURMUR_32:
        hash[0] = hash_murmur3_32(text, (uint32_t)hasher->seed[0]);
        break;
    case MURMUR_128:
        hash_murmur3_128(text, (uint64_t)(int32_t)hasher->seed[0], hash);
        size = sizeof hash;
        break;
    case SIP:
        if (!sip_hash(text, hasher->seed, hash))
            return call_fail(call, "OpenSSL could not compute SipHash");
        size = sizeof *hash;
        break;
    case CRC:
        hash[0] = crc32_z(0, (const Bytef *)text.bytes, text.length);
        break;
    case ADLER:
        hash[0] = adler32_z(1, (const Bytef *)text.bytes, text.length);
        break;
    default:
        return hex_of(call, call_digest(call, hasher->name, text));
    }
    return hex_of(call, (Text){(const char *)hash, size});
}

static Value hash_with_given_seed(Call *call, const Value *args) {
    return hash_as_guava(call, call->data, value_text(args[0]));
}

static Value hash_with_random_seed(Call *call, const Value *args) {
    Hasher hasher = *(const Hasher *)call->data;
    hasher.seed[0] = hash_pair(call->context->env->random_seed, call->expr->span.offset);
    return hash_as_guava(call, &hasher, value_text(args[0]));
}

static Value encode_base64(Call *call, const Value *args) {
    return base64_of(call, value_text(args[0]));
}

Value base64_bytes(Call *call, const Value *args) {
    Buffer *digits = call_text(call);
    for (size_t i = 0; i < args[0].length; i++)
        if (!is_space(args[0].bytes[i]))
            buffer_add_char(digits, args[0].bytes[i]);
    buffer_repeat(digits, '=', -digits->length % 4);
    Text text = buffer_text(digits);
    uint8_t *out = arena_alloc(call->arena, text.length);
    int length = text.length > INT_MAX
                     ? -1
                     : EVP_DecodeBlock(out, (const uint8_t *)text.bytes, (int)text.length);
    const char *first_pad = memchr(text.bytes, '=', text.length);
    Text padding = first_pad ? text_between(first_pad, text_end(text)) : text_of("");
    if (length < 0 || (padding.length && !text_is(padding, "=") && !text_is(padding, "==")))
        return call_warn(call, "got text that is not Base64", args[0]);
    return value_bytearray((Text){(const char *)out, (size_t)length - padding.length});
}

static Value decode_base64(Call *call, const Value *args) {
    Value bytes = base64_bytes(call, args);
    if (value_is_null(bytes))
        return bytes;
    Text text = value_text(bytes);
    return value_chararray(utf8_valid_text(text, call->arena));
}

/* FNV-1 with Piggybank's own starting value, on Java's signed bytes. */
static Value hash_fnv(Call *call, const Value *args) {
    uint32_t hash = 33554467;
    for (size_t i = 0; i < args[0].length; i++)
        hash = hash * 16777619U ^ (uint32_t)(int8_t)args[0].bytes[i];
    int64_t magnitude = hash >> 31 ? -hash : hash;
    return value_long(call->arg_count > 1 && args[1].integer > 0 ? magnitude % args[1].integer
                                                                 : magnitude);
}

static const Function functions[] = {
    {.name = "MD5",
     .package = DATAFU_HASH,
     .overloads = OVERLOADS({"(chararray) -> chararray", digest}),
     .bind = bind_digest,
     .doc = "The MD5 digest. DEFINE may choose 'hex', the default, or 'base64'.",
     .example = "MD5('pig')",
     .result = "f74c6af46a78becb2f1bd3f95bbd5858"},
    {.name = "SHA",
     .package = DATAFU_HASH,
     .overloads = OVERLOADS({"(chararray) -> chararray", digest}),
     .bind = bind_digest,
     .doc = "The SHA digest in hexadecimal. DEFINE may choose '1', '256' (the default), '384' or "
            "'512'.",
     .define = "'1'",
     .example = "SHA('pig')",
     .result = "2cd4ba93087f27499adb46f6a91ddeb729b9966b"},
    {.name = "Hasher",
     .package = DATAFU_HASH,
     .overloads = OVERLOADS({"(chararray) -> chararray", hash_with_given_seed}),
     .bind = bind_hasher,
     .doc = "A hash in hexadecimal. DEFINE may choose 'murmur3-32' (the default), 'murmur3-128' or "
            "'sip24', each perhaps with a seed in hexadecimal; or 'crc32', 'adler32', 'md5', "
            "'sha1', 'sha256' or 'sha512'.",
     .example = "Hasher('hello')",
     .result = "47fa8b24"},
    {.name = "HasherRand",
     .package = DATAFU_HASH,
     .overloads = OVERLOADS({"(chararray) -> chararray", hash_with_random_seed}),
     .bind = bind_random_seed,
     .doc = "As Hasher, with a new seed for each run and each call in the script.",
     .example = "SIZE(HasherRand('hello'))",
     .result = "8"},
    {.name = "HashFNV",
     .package = PIGGYBANK_STRING,
     .overloads = OVERLOADS({"(chararray) -> long", hash_fnv},
                            {"(chararray, buckets:int) -> long", hash_fnv}),
     .doc = "A quick hash that is never negative, and is below `buckets` if that is positive.",
     .example = "HashFNV('a', 100)",
     .result = "68"},
    {.name = "Base64Encode",
     .package = DATAFU_UTIL,
     .overloads = OVERLOADS({"(chararray) -> chararray", encode_base64}),
     .doc = "The text in Base64.",
     .example = "Base64Encode('oink')",
     .result = "b2luaw=="},
    {.name = "Base64Decode",
     .package = DATAFU_UTIL,
     .overloads = OVERLOADS({"(chararray) -> chararray", decode_base64}),
     .doc = "The text that Base64 stands for, or null.",
     .example = "Base64Decode('b2luaw==')",
     .result = "oink"},
};

const Family hash_family = FAMILY("Hashes and encodings", functions);
