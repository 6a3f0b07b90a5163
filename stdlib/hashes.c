/* Digests and encodings of text, which is taken as UTF-8. */
#include "base/utf8.h"
#include "stdlib/hooks.h"
#include "stdlib/packages.h"

#include <limits.h>
#include <openssl/evp.h>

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

static Value base64_of(Call *call, Text bytes) {
    if (bytes.length > INT_MAX / 2)
        return call_fail(call, "the text is longer than 1 GB");
    uint8_t *out = arena_alloc(call->arena, bytes.length / 3 * 4 + 5);
    int length = EVP_EncodeBlock(out, (const uint8_t *)bytes.bytes, (int)bytes.length);
    return value_chararray((Text){(const char *)out, (size_t)length});
}

static Value digest(Call *call, const Value *args) {
    static const Preparer preparer = {make_digester, release_digester};
    const DigestKind *kind = call->data;
    Value algorithm = value_chararray(text_of(kind->algorithm));
    EVP_MD_CTX *digester = call_prepare(call, &algorithm, 0, &preparer);
    uint8_t bytes[EVP_MAX_MD_SIZE];
    unsigned length;
    if (!digester || !EVP_DigestInit_ex2(digester, NULL, NULL) ||
        !EVP_DigestUpdate(digester, args[0].bytes, args[0].length) ||
        !EVP_DigestFinal_ex(digester, bytes, &length))
        return call_fail(call, "OpenSSL could not compute %s", kind->algorithm);
    Text hash = {(const char *)bytes, length};
    if (kind->is_base64)
        return base64_of(call, hash);
    buffer_add_hex(call_text(call), hash);
    return call_text_result(call);
}

static Value encode_base64(Call *call, const Value *args) {
    return base64_of(call, value_text(args[0]));
}

static Value decode_base64(Call *call, const Value *args) {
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
    text = (Text){(const char *)out, (size_t)length - padding.length};
    return value_chararray(utf8_is_valid(text) ? text : utf8_repair(text, call->arena));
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
