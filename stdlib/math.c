/* Functions on numbers, with the edge cases of java.lang.Math. */
#include "data/compare.h"
#include "data/number.h"
#include "stdlib/library.h"
#include "stdlib/packages.h"

#include <float.h>

/* Numbered as in Java's BigDecimal. */
typedef enum RoundingMode {
    MODE_UP,
    MODE_DOWN,
    MODE_CEILING,
    MODE_FLOOR,
    MODE_HALF_UP,
    MODE_HALF_DOWN,
    MODE_HALF_EVEN,
    MODE_EXACT,
} RoundingMode;

/* A row's `variant` is its index in one of these tables. */
typedef enum Formula {
    SQRT,
    CBRT,
    EXP,
    EXPM1,
    LOG,
    LOG10,
    LOG1P,
    CEIL,
    FLOOR,
    RINT,
    SIN,
    COS,
    TAN,
    ASIN,
    ACOS,
    ATAN,
    SINH,
    COSH,
    TANH,
    DEGREES,
    RADIANS,
    SIGNUM,
    POW,
    HYPOT,
    ATAN2,
    REMAINDER,
    COPY_SIGN,
} Formula;

static double to_degrees(double radians) {
    return radians * (180 / M_PI);
}

static double to_radians(double degrees) {
    return degrees * (M_PI / 180);
}

static double signum(double x) {
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

/* The C library's can be a digit off even for a perfect cube. */
static double cube_root(double x) {
    return (double)cbrtl(x);
}

/* C gives 1 for these. */
static double power(double base, double exponent) {
    return fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent);
}

static double (*const of_one[])(double) = {[SQRT] = sqrt,
                                           [CBRT] = cube_root,
                                           [EXP] = exp,
                                           [EXPM1] = expm1,
                                           [LOG] = log,
                                           [LOG10] = log10,
                                           [LOG1P] = log1p,
                                           [CEIL] = ceil,
                                           [FLOOR] = floor,
                                           [RINT] = rint,
                                           [SIN] = sin,
                                           [COS] = cos,
                                           [TAN] = tan,
                                           [ASIN] = asin,
                                           [ACOS] = acos,
                                           [ATAN] = atan,
                                           [SINH] = sinh,
                                           [COSH] = cosh,
                                           [TANH] = tanh,
                                           [DEGREES] = to_degrees,
                                           [RADIANS] = to_radians,
                                           [SIGNUM] = signum};

static double (*const of_two[])(double, double) = {[POW] = power,
                                                   [HYPOT] = hypot,
                                                   [ATAN2] = atan2,
                                                   [REMAINDER] = remainder,
                                                   [COPY_SIGN] = copysign};

static Value real_like(Value model, double number) {
    return model.type == TYPE_FLOAT ? value_float((float)number) : value_double(number);
}

static Value apply_to_one(Call *call, const Value *args) {
    return real_like(args[0], of_one[call->function->variant](args[0].real));
}

static Value apply_to_two(Call *call, const Value *args) {
    return real_like(args[0], of_two[call->function->variant](args[0].real, args[1].real));
}

/* The smallest int and long have no opposite, and stay as they are. */
static Value absolute(Call *call, const Value *args) {
    Value x = args[0];
    if (type_is_real(x.type))
        return real_like(x, fabs(x.real));
    if (type_is_big(x.type))
        return value_of_text(x.type, text_from(value_text(x), x.bytes[0] == '-'));
    uint64_t magnitude = x.integer < 0 ? -(uint64_t)x.integer : (uint64_t)x.integer;
    return x.type == TYPE_INT ? value_int((int32_t)magnitude) : value_long((int64_t)magnitude);
}

/* Adding a half first would itself round. */
static Value round_to_integer(Call *call, const Value *args) {
    if (type_is_integer(args[0].type))
        return args[0];
    double below = floor(args[0].real), nearest = below + (args[0].real - below >= 0.5);
    return args[0].type == TYPE_FLOAT ? value_int(number_double_to_int(nearest))
                                      : value_long(number_double_to_long(nearest));
}

/* For a number that lies between two neighbours. `side` compares it with their middle. */
static bool rounds_away_from_zero(RoundingMode mode, bool is_negative, int side, bool is_odd) {
    switch (mode) {
    case MODE_UP:
    case MODE_DOWN:
        return mode == MODE_UP;
    case MODE_CEILING:
    case MODE_FLOOR:
        return is_negative == (mode == MODE_FLOOR);
    default:
        return side ? side > 0 : mode == MODE_HALF_EVEN ? is_odd : mode == MODE_HALF_UP;
    }
}

enum { QUICK_PLACES = 10 };

static Value real_from_digits(Call *call, Value model, uint64_t digits, int64_t places) {
    double magnitude;
    if (model.type == TYPE_DOUBLE && digits >> DBL_MANT_DIG == 0 &&
        (uint64_t)places < QUICK_PLACES) {
        magnitude = (double)digits / (double)powers_of_ten[places]; /* Both are exact. */
    } else {
        Buffer *text = call_text(call);
        number_add_integer(text, (int64_t)digits);
        buffer_add_char(text, 'e');
        number_add_integer(text, -places);
        float narrow;
        if (model.type == TYPE_FLOAT && number_parse_float(buffer_text(text), &narrow))
            magnitude = narrow;
        else
            number_parse_double(buffer_text(text), &magnitude);
    }
    return real_like(model, digits && model.real < 0 ? -magnitude : magnitude);
}

/* Spares finding the decimal digits, unless the number is near enough to a whole or a half for the
 * error of scaling it, which is below 2^-12, to matter. */
static bool round_in_binary(double x, int64_t places, RoundingMode mode, uint64_t *kept) {
    if ((uint64_t)places >= QUICK_PLACES || mode == MODE_EXACT)
        return false;
    double scaled = fabs(x) * (double)powers_of_ten[places];
    if (scaled >= 0x1p40)
        return false;
    *kept = (uint64_t)scaled;
    double past_half = scaled - (double)*kept - 0.5;
    *kept += rounds_away_from_zero(mode, x<0, past_half> 0 ? 1 : -1, false);
    return fabs(past_half) > 0.001 && fabs(past_half) < 0.499;
}

static Value round_to_places(Call *call, const Value *args) {
    Value x = args[0].type == TYPE_LONG ? value_double((double)args[0].integer) : args[0];
    int64_t places = args[1].integer, mode = call->arg_count > 2 ? args[2].integer : MODE_HALF_EVEN;
    if (mode < MODE_UP || mode > MODE_EXACT)
        return call_fail(call, "there is no rounding mode %d; they go from 0 to 7", (int)mode);
    if (!isfinite(x.real) || x.real == 0)
        return x.real == 0 ? real_like(x, 0) : x;
    uint64_t kept;
    if (round_in_binary(x.real, places, (RoundingMode)mode, &kept))
        return real_from_digits(call, x, kept, places);
    ShortestDigits shortest = number_shortest_digits(x.real, false);
    int64_t dropped = -places - shortest.exponent;
    if (dropped <= 0)
        return x;
    if (mode == MODE_EXACT)
        return call_fail(call, "%s needs rounding, which mode 7 forbids", call_quote(call, x));
    uint64_t unit = 1;
    for (int i = 0; i < dropped && i <= DBL_DECIMAL_DIG; i++)
        unit *= 10;
    kept = shortest.digits / unit;
    uint64_t rest = shortest.digits % unit;
    int side = (2 * rest > unit) - (2 * rest < unit);
    kept += rounds_away_from_zero((RoundingMode)mode, x.real < 0, side, kept % 2);
    return real_from_digits(call, x, kept, places);
}

/* `variant` is 1 for the greater and -1 for the lesser. */
static Value extreme(Call *call, const Value *args) {
    Value a = args[0], b = args[1];
    if (value_is_null(a) || value_is_null(b))
        return value_is_null(a) ? b : a;
    if (type_is_real(a.type) && (isnan(a.real) || isnan(b.real)))
        return real_like(a, NAN);
    return value_compare(a, b) * call->function->variant >= 0 ? a : b;
}

static Value neighbour(Value x, double toward) {
    return real_like(x, x.type == TYPE_FLOAT && x.real != toward
                            ? nexttowardf((float)x.real, toward)
                            : nextafter(x.real, toward));
}

static Value next_after(Call *call, const Value *args) {
    return neighbour(args[0], args[1].real);
}

static Value next_up(Call *call, const Value *args) {
    return neighbour(args[0], INFINITY);
}

static Value exponent_of(Call *call, const Value *args) {
    int most = args[0].type == TYPE_FLOAT ? FLT_MAX_EXP : DBL_MAX_EXP;
    int exponent = isfinite(args[0].real) ? ilogb(args[0].real) : most;
    return value_int(exponent > -most ? exponent : 1 - most);
}

static Value last_place(Call *call, const Value *args) {
    bool is_float = args[0].type == TYPE_FLOAT;
    double spacing =
        ldexp(is_float ? FLT_EPSILON : DBL_EPSILON, (int)exponent_of(call, args).integer);
    return real_like(args[0], isfinite(args[0].real)
                                  ? fmax(spacing, is_float ? FLT_TRUE_MIN : DBL_TRUE_MIN)
                                  : fabs(args[0].real));
}

static Value scale(Call *call, const Value *args) {
    return value_double(ldexp(args[0].real, (int)args[1].integer));
}

static Value haversine_miles(Call *call, const Value *args) {
    const double earth_radius = 3958.75;
    double north = sin(to_radians(args[2].real - args[0].real) / 2);
    double east = sin(to_radians(args[3].real - args[1].real) / 2);
    double share =
        north * north + cos(to_radians(args[0].real)) * cos(to_radians(args[2].real)) * east * east;
    share = share > 1 ? 1 : share; /* Rounding can pass 1 at opposite points. */
    return value_double(earth_radius * (2 * atan2(sqrt(share), sqrt(1 - share))));
}

/* Double comes first everywhere, so that it is what an untyped argument becomes. */
static const Overload one_double[] = {{"(double) -> double", apply_to_one}, {0}};
static const Overload two_doubles[] = {{"(double, double) -> double", apply_to_two}, {0}};
static const Overload two_numbers[] = {{"(double, double) -> double", extreme},
                                       {"(float, float) -> float", extreme},
                                       {"(long, long) -> long", extreme},
                                       {"(int, int) -> int", extreme},
                                       {0}};

#define ONE_REAL(body) OVERLOADS({"(double) -> double", body}, {"(float) -> float", body})
#define TWO_REALS(body)                                                                            \
    OVERLOADS({"(double, double) -> double", body}, {"(float, float) -> float", body})

#define BUILTIN(formula, description, argument, outcome)                                           \
    {                                                                                              \
        .name = #formula, .overloads = one_double, .variant = (formula), .doc = (description),     \
        .example = #formula "(" argument ")", .result = (outcome)                                  \
    }

#define PIGGYBANK(function_name, its_overloads, formula, description, arguments, outcome)          \
    {                                                                                              \
        .name = function_name, .package = PIGGYBANK_MATH, .overloads = (its_overloads),            \
        .variant = (formula), .doc = (description), .example = function_name "(" arguments ")",    \
        .result = (outcome)                                                                        \
    }

static const Function functions[] = {
    {.name = "ABS",
     .overloads = OVERLOADS({"(double) -> double", absolute}, {"(float) -> float", absolute},
                            {"(long) -> long", absolute}, {"(int) -> int", absolute},
                            {"(biginteger) -> biginteger", absolute},
                            {"(bigdecimal) -> bigdecimal", absolute}),
     .doc = "The number without its sign.",
     .example = "ABS(-7)",
     .result = "7"},
    {.name = "ROUND",
     .overloads =
         OVERLOADS({"(double) -> long", round_to_integer}, {"(float) -> int", round_to_integer},
                   {"(long) -> long", round_to_integer}, {"(int) -> int", round_to_integer}),
     .doc = "The nearest integer. A half goes toward positive infinity, and NaN gives 0.",
     .example = "ROUND(-2.5)",
     .result = "-2"},
    {.name = "ROUND_TO",
     .overloads = OVERLOADS({"(double, places:int) -> double", round_to_places},
                            {"(float, places:int) -> float", round_to_places},
                            {"(long, places:int) -> double", round_to_places},
                            {"(double, places:int, mode:int) -> double", round_to_places},
                            {"(float, places:int, mode:int) -> float", round_to_places},
                            {"(long, places:int, mode:int) -> double", round_to_places}),
     .doc =
         "Rounds to a number of decimal places, which may be negative. The modes are 0 up, 1 down, "
         "2 ceiling, 3 floor, 4 half up, 5 half down, 6 half even (the default) and 7 exact.",
     .example = "ROUND_TO(2.675, 2)",
     .result = "2.68"},
    BUILTIN(CEIL, "The least whole number that is not below it.", "2.1", "3.0"),
    BUILTIN(FLOOR, "The greatest whole number that is not above it.", "-2.1", "-3.0"),
    BUILTIN(SQRT, "The square root.", "81", "9.0"),
    BUILTIN(CBRT, "The cube root.", "27", "3.0"),
    BUILTIN(EXP, "Euler's number to this power.", "1", "2.718281828459045"),
    BUILTIN(LOG, "The natural logarithm.", "2", "0.6931471805599453"),
    BUILTIN(LOG10, "The logarithm to base 10.", "1000", "3.0"),
    BUILTIN(SIN, "The sine of an angle in radians.", "1", "0.8414709848078965"),
    BUILTIN(COS, "The cosine of an angle in radians.", "1", "0.5403023058681398"),
    BUILTIN(TAN, "The tangent of an angle in radians.", "0.5", "0.5463024898437905"),
    BUILTIN(ASIN, "The arc sine, in radians.", "1", "1.5707963267948966"),
    BUILTIN(ACOS, "The arc cosine, in radians.", "-1", "3.141592653589793"),
    BUILTIN(ATAN, "The arc tangent, in radians.", "1", "0.7853981633974483"),
    BUILTIN(SINH, "The hyperbolic sine.", "1", "1.1752011936438014"),
    BUILTIN(COSH, "The hyperbolic cosine.", "2", "3.7621956910836314"),
    BUILTIN(TANH, "The hyperbolic tangent.", "1", "0.7615941559557649"),
    PIGGYBANK("POW", two_doubles, POW, "The first to the power of the second.", "2, 10", "1024.0"),
    PIGGYBANK("HYPOT", two_doubles, HYPOT, "The distance of a point from the origin.", "3, 4",
              "5.0"),
    PIGGYBANK("ATAN2", two_doubles, ATAN2, "The angle of a point, given as y and then x.", "1, 0",
              "1.5707963267948966"),
    PIGGYBANK("IEEEremainder", two_doubles, REMAINDER,
              "What is left after taking away the nearest multiple of the second.", "8, 3", "-1.0"),
    PIGGYBANK("EXPM1", one_double, EXPM1, "EXP(x) - 1, precise near 0.", "1e-20", "1.0E-20"),
    PIGGYBANK("LOG1P", one_double, LOG1P, "LOG(1 + x), precise near 0.", "1e-20", "1.0E-20"),
    PIGGYBANK("RINT", one_double, RINT, "The nearest whole number. A half goes to the even one.",
              "2.5", "2.0"),
    PIGGYBANK("toDegrees", one_double, DEGREES, "Radians as degrees.", "ACOS(0)", "90.0"),
    PIGGYBANK("toRadians", one_double, RADIANS, "Degrees as radians.", "180", "3.141592653589793"),
    PIGGYBANK("SIGNUM", ONE_REAL(apply_to_one), SIGNUM, "-1, 0 or 1, by the sign.", "-0.2", "-1.0"),
    PIGGYBANK("copySign", TWO_REALS(apply_to_two), COPY_SIGN,
              "The first with the sign of the second.", "3.0, -1.0", "-3.0"),
    PIGGYBANK("nextAfter", TWO_REALS(next_after), 0,
              "The neighbour of the first that is toward the second.", "1.0, 0.0",
              "0.9999999999999999"),
    PIGGYBANK("NEXTUP", ONE_REAL(next_up), 0, "The next greater number of its type.", "1.0f",
              "1.0000001"),
    PIGGYBANK("ULP", ONE_REAL(last_place), 0, "The worth of its last binary digit.", "1e16", "2.0"),
    {.name = "getExponent",
     .package = PIGGYBANK_MATH,
     .overloads = OVERLOADS({"(double) -> int", exponent_of}, {"(float) -> int", exponent_of}),
     .doc = "The power of two in its binary form.",
     .example = "getExponent(10.0)",
     .result = "3"},
    {.name = "SCALB",
     .package = PIGGYBANK_MATH,
     .overloads = OVERLOADS({"(double, power:int) -> double", scale}),
     .doc = "The number times a power of two.",
     .example = "SCALB(3.0, 4)",
     .result = "48.0"},
    {.name = "MAX",
     .package = PIGGYBANK_MATH,
     .overloads = two_numbers,
     .takes_nulls = true,
     .variant = 1,
     .doc = "The greater of two numbers. A null is passed over.",
     .example = "MAX(3, 8)",
     .result = "8"},
    {.name = "MIN",
     .package = PIGGYBANK_MATH,
     .overloads = two_numbers,
     .takes_nulls = true,
     .variant = -1,
     .doc = "The lesser of two numbers. A null is passed over.",
     .example = "MIN(3, 8)",
     .result = "3"},
    {.name = "HaversineDistInMiles",
     .package = "datafu.pig.geo",
     .overloads = OVERLOADS(
         {"(lat1:double, lon1:double, lat2:double, lon2:double) -> dist:double", haversine_miles}),
     .doc = "The distance over the Earth between two points, which are given in degrees.",
     .example = "ROUND(HaversineDistInMiles(0, 0, 0, 1))",
     .result = "69"},
};

const Family math_family = FAMILY("Mathematics", functions);
