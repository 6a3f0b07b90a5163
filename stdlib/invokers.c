/* InvokeForString and its kin. In Pig they call any Java method; here, those in `methods`. */
#include "data/cast.h"
#include "data/schema_parser.h"
#include "stdlib/collections.h"
#include "stdlib/java_hashes.h"
#include "stdlib/urls.h"

static Value same(Call *call, const Value *args) {
    return args[0];
}

static bool check_charset(Call *call, const Value *args) {
    if (call->arg_count > 1 && !text_is_word(value_text(args[1]), "UTF-8") &&
        !text_is_word(value_text(args[1]), "UTF8"))
        call_fail(call, "only UTF-8 is supported, not %s", call_quote(call, args[1]));
    return !context_failed(call->context);
}

static Value encode(Call *call, const Value *args) {
    return check_charset(call, args) ? url_encode(call, value_text(args[0])) : value_null();
}

static Value decode(Call *call, const Value *args) {
    return check_charset(call, args) ? url_decode(call, value_text(args[0])) : value_null();
}

/* The variant is the type of the result. */
static Value parse_integer(Call *call, const Value *args) {
    Text text = value_text(args[0]);
    int64_t base = call->arg_count > 1 ? args[1].integer : 10, number = 0;
    bool is_negative = text_starts_with(text, "-"), is_int = call->function->variant == TYPE_INT;
    size_t at = is_negative || text_starts_with(text, "+");
    bool ok = at < text.length && base >= 2 && base <= 36;
    for (; ok && at < text.length; at++) {
        char c = text.bytes[at];
        int digit = is_digit(c) ? c - '0' : is_letter(c) ? (c | 0x20) - 'a' + 10 : 36;
        ok = digit < base && !__builtin_mul_overflow(number, base, &number) &&
             !__builtin_add_overflow(number, is_negative ? -digit : digit, &number);
    }
    if (!ok || (is_int && number != (int32_t)number))
        return call_warn(call, "got text that is not such a number", args[0]);
    return is_int ? value_int((int32_t)number) : value_long(number);
}

/* The variant is the number of bits in a digit. */
static Value to_digits(Call *call, const Value *args) {
    uint64_t bits =
        args[0].type == TYPE_INT ? (uint32_t)args[0].integer : (uint64_t)args[0].integer;
    int width = call->function->variant;
    char *end = (char *)arena_alloc(call->arena, 64) + 64, *at = end;
    do
        *--at = "0123456789abcdef"[bits & ((1U << width) - 1)];
    while (bits >>= width);
    return value_chararray(text_between(at, end));
}

static Value hash_code(Call *call, const Value *args) {
    int32_t hash;
    return java_hash_code(args[0], &hash) ? value_int(hash) : value_null();
}

static Value now(Call *call, const Value *args) {
    return value_long(call->context->env->now);
}

static const Overload digit_overloads[] = {
    {"(int) -> chararray", to_digits}, {"(long) -> chararray", to_digits}, {0}};

static const Function own_functions[] = {
    {"decode", .overloads = OVERLOADS({"(chararray, chararray...) -> chararray", decode})},
    {"encode", .overloads = OVERLOADS({"(chararray, chararray...) -> chararray", encode})},
    {"parseInt", .overloads = OVERLOADS({"(chararray, int...) -> int", parse_integer}),
     .variant = TYPE_INT},
    {"parseLong", .overloads = OVERLOADS({"(chararray, int...) -> long", parse_integer}),
     .variant = TYPE_LONG},
    {"toHexString", .overloads = digit_overloads, .variant = 4},
    {"toOctalString", .overloads = digit_overloads, .variant = 3},
    {"toBinaryString", .overloads = digit_overloads, .variant = 1},
    {"hashCode", .overloads = OVERLOADS({"(any) -> int", hash_code})},
    {"currentTimeMillis", .overloads = OVERLOADS({"() -> long", now})},
    {"cast", .overloads = OVERLOADS({"(any) -> any", same})},
};

/* A class's name without its package, a method, and one of those functions or a builtin. */
static const char *const methods[][2] = {
    {"URLDecoder.decode", "decode"},
    {"URLEncoder.encode", "encode"},
    {"Integer.parseInt", "parseInt"},
    {"Integer.valueOf", "parseInt"},
    {"Integer.toString", "cast"},
    {"Integer.toHexString", "toHexString"},
    {"Integer.toOctalString", "toOctalString"},
    {"Integer.toBinaryString", "toBinaryString"},
    {"Long.parseLong", "parseLong"},
    {"Long.valueOf", "parseLong"},
    {"Long.toString", "cast"},
    {"Long.toHexString", "toHexString"},
    {"Long.toOctalString", "toOctalString"},
    {"Long.toBinaryString", "toBinaryString"},
    {"Float.parseFloat", "cast"},
    {"Float.valueOf", "cast"},
    {"Float.toString", "cast"},
    {"Double.parseDouble", "cast"},
    {"Double.valueOf", "cast"},
    {"Double.toString", "cast"},
    {"String.valueOf", "cast"},
    {"String.concat", "CONCAT"},
    {"String.hashCode", "hashCode"},
    {"String.length", "LENGTH"},
    {"String.toLowerCase", "LOWER"},
    {"String.toUpperCase", "UPPER"},
    {"String.trim", "TRIM"},
    {"System.currentTimeMillis", "currentTimeMillis"},
    {"StringUtils.capitalize", "UCFIRST"},
    {"StringUtils.lowerCase", "LOWER"},
    {"StringUtils.reverse", "Reverse"},
    {"StringUtils.trim", "TRIM"},
    {"StringUtils.upperCase", "UPPER"},
    {"DigestUtils.md5Hex", "MD5"},
    {"DigestUtils.sha256Hex", "SHA"},
    {"StatUtils.max", "MAX"},
    {"StatUtils.mean", "AVG"},
    {"StatUtils.min", "MIN"},
    {"StatUtils.sum", "SUM"},
};

/* Every method of Math that Piggybank has goes by the same name, in some case. */
static const Function *find_math(const char *method, Arena *arena) {
    const Function *found = library_find(arena_printf(arena, PIGGYBANK_MATH ".%s", method));
    char *upper = arena_string(arena, text_of(method));
    for (char *at = upper; *at; at++)
        *at = is_letter(*at) ? *at & ~0x20 : *at;
    return found ? found : library_find(arena_printf(arena, PIGGYBANK_MATH ".%s", upper));
}

static const Function *find_method(const char *full_name, Arena *arena) {
    const char *dot = strrchr(full_name, '.');
    const char *before = dot ? memrchr(full_name, '.', (size_t)(dot - full_name)) : NULL;
    const char *name = before ? before + 1 : full_name;
    if (text_starts_with(text_of(name), "Math."))
        return find_math(dot + 1, arena);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcmp(name, methods[i][0]) != 0)
            continue;
        for (size_t j = 0; j < COUNT_OF(own_functions); j++)
            if (strcmp(own_functions[j].name, methods[i][1]) == 0)
                return &own_functions[j];
        return library_find(methods[i][1]);
    }
    return NULL;
}

/* Casts the arguments to the Java types in DEFINE. An array is a bag, and is left as it is. */
static bool cast_to_parameters(Binding *binding) {
    size_t count = 0;
    for (const char *at = binding_option(binding, 1, "").bytes; *(at += strspn(at, " ")); count++) {
        Text word = {at, strcspn(at, " ")};
        at = text_end(word);
        Type type = text_ends_with(word, "[]")     ? TYPE_BAG
                    : text_is_word(word, "string") ? TYPE_CHARARRAY
                                                   : type_named(word);
        if (type == TYPE_NULL)
            return binding_fail(binding, "it does not know the type \"%.*s\"", TEXT_ARGS(word));
        if (count >= binding->arg_count || type == TYPE_BAG)
            continue;
        const Expr **arg = &binding->args[count];
        Field parameter = field_of_type(type);
        if ((*arg)->kind == EXPR_SPREAD || !cast_is_allowed(&(*arg)->field, &parameter))
            return binding_fail(binding, "argument %zu is no %.*s", count + 1, TEXT_ARGS(word));
        *arg = expr_cast(binding->arena, *arg, parameter);
    }
    return count == binding->arg_count ||
           binding_fail(binding, "the types in DEFINE are for %zu arguments, not %zu", count,
                        binding->arg_count);
}

/* The method's call becomes the only argument, which the invoker passes on. */
static bool bind_method(Binding *binding) {
    if (!binding_expect_options(binding, 1, 3) || !cast_to_parameters(binding))
        return false;
    Arena *arena = binding->arena;
    const Function *method = find_method(binding->options[0], arena);
    if (!method) {
        binding_fail(binding, "\"%s\" is a Java method that mpig does not have",
                     binding->options[0]);
        return library_hint_ways_out(binding->err);
    }
    const Expr *call =
        function_bind(&(Binding){method, .args = binding->args, .arg_count = binding->arg_count,
                                 .span = binding->span, .arena = arena, .err = binding->err});
    if (!call)
        return false;
    binding->args = expr_list_of(expr_cast(arena, call, binding->result), arena).at;
    binding->arg_count = 1;
    return true;
}

#define INVOKER(java_type, type, description, options, arguments, example_result)                  \
    {                                                                                              \
        .name = "InvokeFor" java_type, .overloads = OVERLOADS({"(any...) -> " type, same}),        \
        .bind = bind_method, .doc = (description), .define = (options),                            \
        .example = "InvokeFor" java_type "(" arguments ")", .result = (example_result)             \
    }

static const Function functions[] = {
    INVOKER("String", "chararray",
            "Does what a Java method does. DEFINE gives its name and its parameters' types. These "
            "are built in: URLDecoder.decode and URLEncoder.encode in UTF-8; those of Math that "
            "Piggybank has; the parse methods, valueOf, toString and toHexString of numbers; "
            "String's concat, hashCode, length, trim and changes of case; "
            "System.currentTimeMillis; and the simplest of StringUtils, DigestUtils and StatUtils.",
            "'java.net.URLDecoder.decode', 'String String'", "'pig+pen%21', 'UTF-8'", "pig pen!"),
    INVOKER("Int", "int", "As InvokeForString, for an int.",
            "'java.lang.Integer.parseInt', 'String int'", "'ff', 16", "255"),
    INVOKER("Long", "long", "As InvokeForString, for a long.",
            "'java.lang.Long.parseLong', 'String'", "'3000000000'", "3000000000"),
    INVOKER("Float", "float", "As InvokeForString, for a float.",
            "'java.lang.Float.parseFloat', 'String'", "'1e3'", "1000.0"),
    INVOKER("Double", "double", "As InvokeForString, for a double.",
            "'java.lang.Math.pow', 'double double'", "2, 10", "1024.0"),
};

const Family invoker_family = FAMILY("Java methods", functions);
