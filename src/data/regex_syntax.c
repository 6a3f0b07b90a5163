#include "data/regex_syntax.h"

#include "base/utf8.h"
#include "data/number.h"

#include <unistr.h>

#define LINE_ENDS "\\n\\r\\x{85}\\x{2028}\\x{2029}"
#define NOT_INSIDE_CRLF "(?!(?<=\\r)\\n)"
/* Up to Java 18, \b knows the letters of every script even though \w does not. */
#define WORD "[\\w\\p{L}\\p{Nd}\\p{Mn}]"

enum { END = -1, NOT_A_CHARACTER = -2 };

static const char too_deep[] = "it is nested too deeply";

typedef enum Flag {
    IGNORE_CASE = 1,
    UNIX_LINES = 2,
    MULTILINE = 4,
    DOTALL = 8,
    UNICODE_CASE = 16,
    COMMENTS = 32,
    UNICODE_CLASSES = 64,
} Flag;

typedef struct Translator {
    Text rest;
    unsigned flags;
    bool is_quoting; /* Between \Q and \E. */
    size_t depth, group_count;
    const char *problem; /* The first one. Nothing more is read after it. */
} Translator;

/* A union of characters: what fits in one pair of brackets, and other ways to match just one. */
typedef struct CharSet {
    Buffer members;
    Buffer opposites;    /* \D, \S and \W, which PCRE2 10.42 gets wrong beside a \p. */
    Buffer alternatives; /* Each starts with "|". */
} CharSet;

static int32_t refuse(Translator *t, const char *problem) {
    t->problem = t->problem ? t->problem : problem;
    t->rest.length = 0;
    return END;
}

static bool skip(Translator *t, const char *prefix) {
    return regex_skip(&t->rest, prefix);
}

static int32_t next(Translator *t) {
    if (!t->rest.length)
        return END;
    ucs4_t c;
    int length = u8_mbtouc(&c, (const uint8_t *)t->rest.bytes, t->rest.length);
    t->rest = text_from(t->rest, (size_t)length);
    return (int32_t)c;
}

/* Moves past comments and quoting marks. False at the end of the pattern. */
static bool has_more(Translator *t) {
    while (t->rest.length) {
        bool has_comments = (t->flags & COMMENTS) && !t->is_quoting;
        if (skip(t, t->is_quoting ? "\\E" : "\\Q"))
            t->is_quoting = !t->is_quoting;
        else if (has_comments && is_space(t->rest.bytes[0]))
            next(t);
        else if (has_comments && skip(t, "#"))
            while (t->rest.length && !skip(t, "\n") && !skip(t, "\r"))
                next(t);
        else
            return true;
    }
    return false;
}

static bool sees(Translator *t, const char *syntax) {
    return has_more(t) && !t->is_quoting && text_starts_with(t->rest, syntax);
}

static bool take(Translator *t, const char *syntax) {
    return sees(t, syntax) && skip(t, syntax);
}

static Text read_until(Translator *t, char closer) {
    const char *end = memchr(t->rest.bytes, closer, t->rest.length);
    if (!end) {
        refuse(t, "a name is not closed");
        return t->rest;
    }
    Text name = text_between(t->rest.bytes, end);
    t->rest = text_from(t->rest, name.length + 1);
    return name;
}

static Text read_group_name(Translator *t) {
    Text name = read_until(t, '>');
    bool ok = name.length && is_letter(name.bytes[0]);
    for (size_t i = 0; i < name.length; i++)
        ok = ok && (is_letter(name.bytes[i]) || is_digit(name.bytes[i]));
    if (!ok)
        refuse(t, "a group's name must be a letter, then letters and digits");
    return name;
}

size_t regex_read_group_number(Text *digits, size_t group_count) {
    size_t group = 0;
    do {
        group = 10 * group + (size_t)(digits->bytes[0] - '0');
        *digits = text_from(*digits, 1);
    } while (digits->length && is_digit(digits->bytes[0]) &&
             10 * group + (size_t)(digits->bytes[0] - '0') <= group_count);
    return group;
}

static int32_t read_code(Translator *t, int base, size_t least, size_t most) {
    int32_t code = 0;
    size_t count = 0;
    for (; count < most && t->rest.length && code <= 0x10FFFF; count++, next(t)) {
        int digit = hex_digit(t->rest.bytes[0]);
        if (digit < 0 || digit >= base)
            break;
        code = code * base + digit;
    }
    return count < least || code > 0x10FFFF ? refuse(t, "a character's code is malformed") : code;
}

static bool is_surrogate(int32_t c) {
    return c >= 0xD800 && c <= 0xDFFF;
}

static int32_t read_utf16_escape(Translator *t) {
    int32_t high = read_code(t, 16, 4, 4);
    Translator ahead = *t;
    int32_t low = skip(&ahead, "\\u") ? read_code(&ahead, 16, 4, 4) : END;
    if (!is_surrogate(high) || !is_surrogate(low) || high >= 0xDC00 || low < 0xDC00)
        return high;
    *t = ahead;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

static bool folds_unicode(const Translator *t) {
    return (t->flags & IGNORE_CASE) && (t->flags & UNICODE_CASE);
}

/* PCRE2 refuses to name a surrogate, and no valid text holds one. */
static void add_plain_range(Buffer *out, int32_t low, int32_t high) {
    low = is_surrogate(low) ? 0xE000 : low;
    high = is_surrogate(high) ? 0xD7FF : high;
    if (low > high)
        buffer_add(out, "\\p{Cs}");
    else if (low == high)
        buffer_printf(out, "\\x{%x}", low);
    else
        buffer_printf(out, "\\x{%x}-\\x{%x}", low, high);
}

static void add_range(Translator *t, CharSet *set, int32_t low, int32_t high) {
    add_plain_range(&set->members, low, high);
    for (int32_t a = 'A'; (t->flags & IGNORE_CASE) && a <= 'a'; a += 'a' - 'A') {
        int32_t first = low > a ? low : a, last = high < a + 25 ? high : a + 25;
        if (first <= last)
            add_plain_range(&set->members, first ^ 0x20, last ^ 0x20);
    }
}

static bool is_empty(const CharSet *set) {
    return !set->members.length && !set->opposites.length && !set->alternatives.length;
}

/* Appends something that matches one character, and empties the set. */
static void finish_set(Translator *t, CharSet *set, bool is_negated, Buffer *out) {
    if (set->opposites.length && strcasestr(buffer_string(&set->members), "\\p"))
        buffer_printf(&set->alternatives, "|[%s]", buffer_string(&set->opposites));
    else
        buffer_add_text(&set->members, buffer_text(&set->opposites));
    Text members = buffer_text(&set->members), others = buffer_text(&set->alternatives);
    buffer_add(out, folds_unicode(t) ? "(?i:" : "");
    if (!others.length) {
        buffer_printf(out, "[%s%.*s]", is_negated ? "^" : "", TEXT_ARGS(members));
    } else {
        buffer_add(out, is_negated ? "(?:(?!" : "(?>");
        if (members.length)
            buffer_printf(out, "[%.*s]", TEXT_ARGS(members));
        buffer_add_text(out, text_from(others, !members.length));
        buffer_add(out, is_negated ? ").)" : ")");
    }
    buffer_add(out, folds_unicode(t) ? ")" : "");
    buffer_free(&set->members);
    buffer_free(&set->opposites);
    buffer_free(&set->alternatives);
    *set = (CharSet){0};
}

static int32_t add_property(Translator *t, CharSet *set, Text name, bool is_negated) {
    Buffer *out = is_negated ? &set->alternatives : &set->members;
    buffer_add(out, is_negated ? "|[^" : "");
    if (!regex_add_property(out, name, t->flags & UNICODE_CLASSES, t->flags & IGNORE_CASE))
        refuse(t, "there is no such class of characters");
    buffer_add(out, is_negated ? "]" : "");
    return NOT_A_CHARACTER;
}

static int32_t add_shorthand(Translator *t, CharSet *set, char letter) {
    char lower = letter | 0x20;
    const char *name = lower == 'd' ? "Digit" : lower == 's' ? "Space" : "Word";
    if ((t->flags & UNICODE_CLASSES) && lower != 'h' && lower != 'v')
        return add_property(t, set, text_of(name), letter != lower);
    buffer_printf(strchr("DSW", letter) ? &set->opposites : &set->members, "\\%c", letter);
    return NOT_A_CHARACTER;
}

/* What follows a backslash: a character, which is returned, or a class, which joins `set`. */
static int32_t read_escape(Translator *t, CharSet *set) {
    static const char letters[] = "tnrfae", controls[] = "\t\n\r\f\a\x1b";
    int32_t c = next(t);
    if (c == END || (c == 'c' && !t->rest.length))
        return refuse(t, "it ends in the middle of an escape");
    if (c > 'z' || !(is_letter((char)c) || is_digit((char)c)))
        return c;
    if (strchr(letters, c))
        return controls[strchr(letters, c) - letters];
    if (strchr("dDsSwWhHvV", c))
        return add_shorthand(t, set, (char)c);
    switch (c) {
    case '0':
        return read_code(t, 8, 1, t->rest.length && t->rest.bytes[0] <= '3' ? 3 : 2);
    case 'c':
        return next(t) ^ 64;
    case 'u':
        return read_utf16_escape(t);
    case 'x':
        if (!skip(t, "{"))
            return read_code(t, 16, 2, 2);
        c = read_code(t, 16, 1, SIZE_MAX);
        return skip(t, "}") ? c : refuse(t, "a character's code is malformed");
    case 'p':
    case 'P':
        if (skip(t, "{"))
            return add_property(t, set, read_until(t, '}'), c == 'P');
        const char *letter = t->rest.bytes;
        next(t);
        return add_property(t, set, text_between(letter, t->rest.bytes), c == 'P');
    default:
        return refuse(t, "an escape means nothing");
    }
}

static int32_t read_character(Translator *t, CharSet *set) {
    return take(t, "\\") ? read_escape(t, set) : next(t);
}

/* range = character ["-" character] */
static void read_range(Translator *t, CharSet *set) {
    int32_t low = read_character(t, set), high = low;
    if (low < 0)
        return;
    if (!sees(t, "-]") && !sees(t, "-[") && take(t, "-"))
        high = read_character(t, set);
    if (high < low)
        refuse(t, "a range of characters is out of order");
    else
        add_range(t, set, low, high);
}

static bool enter(Translator *t) {
    if (++t->depth > REGEX_DEPTH_MAX)
        refuse(t, too_deep);
    return !t->problem;
}

/* class = "[" ["^"] union {"&&" union} "]"
 * union = {class | range} */
static void read_class(Translator *t, Buffer *out) {
    if (!enter(t))
        return;
    bool is_negated = skip(t, "^"), is_first = true;
    CharSet set = {0};
    Buffer conditions = {0};
    for (; is_first || !take(t, "]"); is_first = false) {
        if (!has_more(t)) {
            refuse(t, "a \"[\" is not closed");
            break;
        }
        if (take(t, "[")) {
            buffer_add_char(&set.alternatives, '|');
            read_class(t, &set.alternatives);
        } else if (!take(t, "&&")) {
            read_range(t, &set);
        } else if (!is_empty(&set) && !sees(t, "]")) {
            buffer_add(&conditions, "(?=");
            finish_set(t, &set, false, &conditions);
            buffer_add_char(&conditions, ')');
        }
    }
    if (is_empty(&set))
        refuse(t, "a class of characters is empty");
    if (conditions.length) {
        finish_set(t, &set, false, &conditions);
        buffer_printf(&set.alternatives, "|%s", buffer_string(&conditions));
    }
    finish_set(t, &set, is_negated, out);
    buffer_free(&conditions);
    t->depth--;
}

static const char *line_end(const Translator *t, bool is_any_line) {
    if (t->flags & UNIX_LINES)
        return is_any_line ? "(?![^\\n])" : "(?=\\n?\\z)";
    return is_any_line ? "(?:(?![^" LINE_ENDS "])" NOT_INSIDE_CRLF ")"
                       : "(?:(?=(?:\\r\\n|[" LINE_ENDS "])?\\z)" NOT_INSIDE_CRLF ")";
}

static const char *line_start(const Translator *t) {
    return !(t->flags & MULTILINE) ? "(?:\\A)"
           : t->flags & UNIX_LINES ? "(?:(?<![^\\n])(?!\\z))"
                                   : "(?:(?<![^" LINE_ENDS "])(?!\\z)" NOT_INSIDE_CRLF ")";
}

/* An atom that has no parts, or NULL. */
static const char *read_symbol(Translator *t) {
    static const char *const fixed[][2] = {
        {"\\A", "(?:\\A)"},
        {"\\z", "(?:\\z)"},
        {"\\G", "(?:\\G(?C))"},
        {"\\R", "(?:\\r\\n|\\v)"},
        {"\\X", "\\X"},
        {"\\b", "(?(?<=" WORD ")(?!" WORD ")|(?=" WORD "))"},
        {"\\B", "(?(?<=" WORD ")(?=" WORD ")|(?!" WORD "))"},
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (take(t, fixed[i][0]))
            return fixed[i][1];
    if (take(t, "."))
        return t->flags & DOTALL ? "." : t->flags & UNIX_LINES ? "[^\\n]" : "[^" LINE_ENDS "]";
    return take(t, "^")     ? line_start(t)
           : take(t, "$")   ? line_end(t, t->flags & MULTILINE)
           : take(t, "\\Z") ? line_end(t, false)
                            : NULL;
}

static bool read_back_reference(Translator *t, Buffer *out) {
    const char *flag = t->flags & IGNORE_CASE ? "i" : "";
    if (take(t, "\\k<")) {
        Text name = read_group_name(t);
        buffer_printf(out, "(?%s:\\k<%.*s>)", flag, TEXT_ARGS(name));
        return true;
    }
    if (!sees(t, "\\") || t->rest.length < 2 || t->rest.bytes[1] < '1' || t->rest.bytes[1] > '9')
        return false;
    next(t);
    buffer_printf(out, "(?%s:\\g{%zu})", flag, regex_read_group_number(&t->rest, t->group_count));
    return true;
}

static void read_flags(Translator *t) {
    static const char letters[] = "idmsuxU"; /* In the order of their bits. */
    for (bool is_on = true; t->rest.length; next(t)) {
        const char *letter = memchr(letters, t->rest.bytes[0], strlen(letters));
        if (is_on && t->rest.bytes[0] == '-') {
            is_on = false;
            continue;
        }
        if (!letter)
            return;
        unsigned bits = 1U << (letter - letters) | (*letter == 'U' ? UNICODE_CASE : 0);
        t->flags = is_on ? t->flags | bits : t->flags & ~bits;
    }
}

static void read_alternatives(Translator *t, Buffer *out);

/* group = "(" ["?" kind] alternatives ")" | "(?" flags ")"
 * False for the second, which cannot be repeated and lasts to the end of the enclosing group. */
static bool read_group(Translator *t, Buffer *out) {
    static const char *const kinds[] = {"?=", "?!", "?>", "?<=", "?<!"};
    unsigned outer_flags = t->flags;
    const char *kind = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds) && !kind; i++)
        kind = take(t, kinds[i]) ? kinds[i] : NULL;
    if (kind) {
        buffer_printf(out, "(%s", kind);
    } else if (take(t, "?<")) {
        Text name = read_group_name(t);
        buffer_printf(out, "(?<%.*s>", TEXT_ARGS(name));
        t->group_count++;
    } else if (take(t, "?")) {
        read_flags(t);
        if (skip(t, ")"))
            return false;
        if (!skip(t, ":"))
            refuse(t, "\"(?\" is followed by an unknown flag");
        buffer_add(out, "(?:");
    } else {
        buffer_add_char(out, '(');
        t->group_count++;
    }
    if (enter(t))
        read_alternatives(t, out);
    if (!take(t, ")"))
        refuse(t, "a \"(\" is not closed");
    buffer_add_char(out, ')');
    t->depth--;
    t->flags = outer_flags;
    return true;
}

/* False if what was read cannot be repeated. */
static bool read_atom(Translator *t, Buffer *out) {
    const char *symbol = read_symbol(t);
    if (symbol) {
        buffer_add(out, symbol);
    } else if (take(t, "(")) {
        return read_group(t, out);
    } else if (take(t, "[")) {
        read_class(t, out);
    } else if (sees(t, "*") || sees(t, "+") || sees(t, "?")) {
        refuse(t, "a \"*\", \"+\" or \"?\" has nothing to repeat");
    } else if (sees(t, "{")) {
        buffer_add(out, "(?:)"); /* Java lets a count repeat nothing. */
    } else if (!read_back_reference(t, out)) {
        CharSet set = {0};
        int32_t c = read_character(t, &set);
        if (c >= 0)
            add_range(t, &set, c, c);
        finish_set(t, &set, false, out);
    }
    return true;
}

/* quantifier = ("*" | "+" | "?" | "{" least ["," [most]] "}") ["?" | "+"] */
static void read_quantifier(Translator *t, Buffer *out) {
    if (take(t, "{")) {
        const char *start = t->rest.bytes;
        int least = 0, most = 0;
        bool ok = number_read_digits(&t->rest, 9, &least);
        if (skip(t, ",") && number_read_digits(&t->rest, 9, &most))
            ok = ok && least <= most;
        if (!ok || !skip(t, "}"))
            refuse(t, "a \"{\" does not start a count such as {2} or {2,5}");
        buffer_add_char(out, '{');
        buffer_add_text(out, text_between(start, t->rest.bytes));
    } else if (sees(t, "*") || sees(t, "+") || sees(t, "?")) {
        buffer_add_char(out, (char)next(t));
    } else {
        return;
    }
    if (sees(t, "?") || sees(t, "+"))
        buffer_add_char(out, (char)next(t));
}

/* alternatives = {atom [quantifier] | "|"} */
static void read_alternatives(Translator *t, Buffer *out) {
    while (has_more(t) && !sees(t, ")")) {
        if (take(t, "|"))
            buffer_add_char(out, '|');
        else if (read_atom(t, out))
            read_quantifier(t, out);
    }
}

Translation regex_translate(Text pattern, Buffer *out, Error *err) {
    Translator t = {.rest = pattern};
    read_alternatives(&t, out);
    if (has_more(&t))
        refuse(&t, "a \")\" closes nothing");
    if (!t.problem || t.problem == too_deep)
        return t.problem ? TOO_DEEP : TRANSLATED;
    Buffer quoted = {0};
    utf8_add_quoted(&quoted, pattern);
    error_set(err, ERROR_DATA, NO_SPAN, "%s is not a regular expression: %s",
              buffer_string(&quoted), t.problem);
    buffer_free(&quoted);
    return NOT_A_PATTERN;
}
