/* HiveQL's arithmetic on decimals and bits, and its functions on numbers. */
#include "data/bignum.h"
#include "data/fixed.h"
#include "stdlib/hive.h"

enum { FACTORIAL_MAX = 20, FORMATTED_PLACES_MAX = 340 };

static Value warn_too_large(Call *call, Value operand) {
    return call_warn(call, "had a result too large for its decimal type", operand);
}

static Value decimal_result(Call *call, Fixed number, const HiveType *type, Value operand) {
    Value result = fixed_value(number, type->precision, type->scale, call->arena);
    return value_is_null(result) ? warn_too_large(call, operand) : result;
}

/* For the few results that fit only after they are rounded. */
static bool wide_arithmetic(Call *call, const Value *args, int scale, Fixed *result) {
    char op = (char)call->function->variant;
    Value a = call_cast(call, args[0], TYPE_BIGDECIMAL),
          b = call_cast(call, args[1], TYPE_BIGDECIMAL);
    if (op != '/')
        return fixed_of(bignum_arithmetic(op, a, b, call->arena), scale, result);
    Decimal quotient, divisor;
    decimal_of(&quotient, a);
    decimal_of(&divisor, b);
    decimal_divide(&quotient, &divisor, scale, ROUND_HALF_UP);
    bool fits = fixed_of(decimal_to_value(&quotient, TYPE_BIGDECIMAL, call->arena), scale, result);
    decimal_clear(&quotient);
    decimal_clear(&divisor);
    return fits;
}

/* Two decimals or integers, and the type of the result. `variant` is the operator. */
static Value decimal_arithmetic(Call *call, const Value *args) {
    const HiveType *type = call_hive_type(call, args, 2);
    char op = (char)call->function->variant;
    Fixed a, b;
    if (!fixed_of(args[0], FIXED_DIGITS_MAX, &a) || !fixed_of(args[1], FIXED_DIGITS_MAX, &b))
        return warn_too_large(call, args[0]);
    if ((op == '/' || op == '%') && b.digits == 0)
        return value_null();
    if (!fixed_arithmetic(op, &a, &b, type->scale) && !wide_arithmetic(call, args, type->scale, &a))
        return warn_too_large(call, args[0]);
    return decimal_result(call, a, type, args[0]);
}

/* A decimal or an integer, the places, and the type of the result. `variant` is a FixedRounding. */
static Value round_decimal(Call *call, const Value *args) {
    Fixed number;
    if (!fixed_of(args[0], FIXED_DIGITS_MAX, &number))
        return warn_too_large(call, args[0]);
    if (args[1].integer < number.scale)
        fixed_rescale(&number, (int)args[1].integer, (FixedRounding)call->function->variant);
    return decimal_result(call, number, call_hive_type(call, args, 2), args[0]);
}

/* `variant` is the operator; 'u' shifts right and brings in zeros. */
static Value bitwise(Call *call, const Value *args) {
    bool is_long = call->expr->field.type == TYPE_LONG;
    uint64_t a = (uint64_t)args[0].integer, b = (uint64_t)args[1].integer;
    unsigned shift = b & (is_long ? 63 : 31);
    int op = call->function->variant;
    uint64_t bits = op == '&'   ? a & b
                    : op == '|' ? a | b
                    : op == '^' ? a ^ b
                    : op == '<' ? a << shift
                    : op == '>' ? (uint64_t)(args[0].integer >> shift)
                                : (is_long ? a : (uint32_t)a) >> shift;
    return is_long ? value_long((int64_t)bits) : value_int((int32_t)bits);
}

static Value square_root(Call *call, const Value *args) {
    return args[0].real < 0 ? value_null() : value_double(sqrt(args[0].real));
}

/* The base is the first of two arguments, or else `variant`, where 0 stands for Euler's number. */
static Value logarithm(Call *call, const Value *args) {
    double x = args[call->arg_count - 1].real;
    double base = call->arg_count > 1 ? args[0].real : call->function->variant;
    if (x <= 0 || (call->arg_count > 1 && base <= 1))
        return value_null();
    if (call->function->variant == 10)
        return value_double(log10(x));
    return value_double(base == 0 ? log(x) : log(x) / log(base));
}

static Value sign(Call *call, const Value *args) {
    return value_double((args[0].real > 0) - (args[0].real < 0));
}

static Value factorial(Call *call, const Value *args) {
    if (args[0].integer < 0 || args[0].integer > FACTORIAL_MAX)
        return value_null();
    int64_t product = 1;
    for (int64_t factor = 2; factor <= args[0].integer; factor++)
        product *= factor;
    return value_long(product);
}

/* As Java's DecimalFormat: a real is rounded by its exact value, but shows no more digits than its
 * shortest text has. */
static const char *rounded_digits(Call *call, Value number, int places) {
    Fixed fixed;
    bool is_real = type_is_real(number.type);
    if (!fixed_of(number, FIXED_DIGITS_MAX, &fixed)) {
        ShortestDigits large = number_shortest_digits(number.real, false);
        return arena_printf(call->arena, "%llu%.*d%s%.*d", (unsigned long long)large.digits,
                            large.exponent, 0, places ? "." : "", places, 0);
    }
    if (is_real && fixed.scale > places)
        return arena_printf(call->arena, "%.*f", places, fabs(number.real));
    if (fixed.scale > places)
        fixed_rescale(&fixed, places, FIXED_HALF_EVEN);
    fixed.digits = fixed.digits < 0 ? -fixed.digits : fixed.digits;
    char *text = arena_alloc(call->arena, FIXED_ROOM + (size_t)places),
         *end = fixed_put(text, fixed);
    if (places && !fixed.scale)
        *end++ = '.';
    memset(end, '0', (size_t)(places - fixed.scale));
    end[places - fixed.scale] = '\0';
    return text;
}

static Value format_number(Call *call, const Value *args) {
    Value number = args[0].type == TYPE_FLOAT ? value_double(args[0].real) : args[0];
    bool is_real = type_is_real(number.type);
    if (args[1].integer < 0)
        return value_null();
    if (is_real && !isfinite(number.real))
        return value_chararray(text_of(isnan(number.real) ? "NaN" : number.real < 0 ? "-∞" : "∞"));
    const char *digits =
        rounded_digits(call, number, (int)size_min((size_t)args[1].integer, FORMATTED_PLACES_MAX));
    Buffer *out = call_text(call);
    if (type_is_big(number.type) ? number.bytes[0] == '-' : number.integer < 0)
        buffer_add_char(out, '-');
    for (size_t left = strcspn(digits, "."); left--;) {
        buffer_add_char(out, *digits++);
        buffer_add(out, left && left % 3 == 0 ? "," : "");
    }
    buffer_add(out, digits);
    return call_text_result(call);
}

static const Function functions[] = {
    HIVE_BODY("add", decimal_arithmetic, .variant = '+'),
    HIVE_BODY("subtract", decimal_arithmetic, .variant = '-'),
    HIVE_BODY("multiply", decimal_arithmetic, .variant = '*'),
    HIVE_BODY("divide", decimal_arithmetic, .variant = '/'),
    HIVE_BODY("remainder", decimal_arithmetic, .variant = '%'),
    HIVE_BODY("round", round_decimal, .variant = FIXED_HALF_UP),
    HIVE_BODY("bround", round_decimal, .variant = FIXED_HALF_EVEN),
    HIVE_BODY("floor", round_decimal, .variant = FIXED_FLOOR),
    HIVE_BODY("ceil", round_decimal, .variant = FIXED_CEILING),
    HIVE_BODY("bit_and", bitwise, .variant = '&'),
    HIVE_BODY("bit_or", bitwise, .variant = '|'),
    HIVE_BODY("bit_xor", bitwise, .variant = '^'),
    HIVE_BODY("shiftleft", bitwise, .variant = '<'),
    HIVE_BODY("shiftright", bitwise, .variant = '>'),
    HIVE_BODY("shiftrightunsigned", bitwise, .variant = 'u'),
    HIVE_BODY("sqrt", square_root),
    HIVE_BODY("log", logarithm),
    HIVE_BODY("log2", logarithm, .variant = 2),
    HIVE_BODY("log10", logarithm, .variant = 10),
    HIVE_BODY("sign", sign),
    HIVE_BODY("factorial", factorial),
    HIVE_BODY("format_number", format_number),
};

const Family hive_number_family = FAMILY(NULL, functions);
