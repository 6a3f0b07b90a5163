/* Java's names for classes of characters. */
#include "data/regex_syntax.h"

#include <unictype.h>

#define CASED "\\p{Lowercase}\\p{Uppercase}\\p{Lt}"
#define ALNUM "\\p{Alphabetic}\\p{Nd}"
#define GRAPH "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}"
#define HEX "\\p{Nd}\\p{Hex_Digit}"

typedef struct Property {
    const char *name;
    const char *members;
    const char *unicode; /* Under (?U), or after "Is". NULL if it is the same. */
    bool is_one_case;    /* Under (?i) it stands for letters of any case. */
} Property;

static const Property properties[] = {
    {"Lower", "a-z", "\\p{Lowercase}", true},
    {"Upper", "A-Z", "\\p{Uppercase}", true},
    {"Alpha", "a-zA-Z", "\\p{Alphabetic}"},
    {"Digit", "0-9", "\\p{Nd}"},
    {"Alnum", "a-zA-Z0-9", ALNUM},
    {"Word", "\\w", ALNUM "\\p{M}\\p{Pc}\\p{Join_Control}"},
    {"Punct", "[:punct:]", "\\p{P}"},
    {"Graph", "[:graph:]", GRAPH},
    {"Print", "[:print:]", GRAPH "\\p{Zs}"},
    {"Blank", " \\t", "\\p{Zs}\\t"},
    {"Cntrl", "[:cntrl:]", "\\p{Cc}"},
    {"XDigit", "0-9a-fA-F", HEX},
    {"Space", "\\s", "\\p{White_Space}"},
    {"ASCII", "\\x00-\\x7f"},
    {"L1", "\\x00-\\xff"},
    {"LC", "\\p{L&}"},
    {"LD", "\\p{L}\\p{Nd}"},
    {"all", "\\p{Any}"},
    {"Letter", "\\p{L}"},
    {"Lowercase", "\\p{Lowercase}", .is_one_case = true},
    {"Uppercase", "\\p{Uppercase}", .is_one_case = true},
    {"Titlecase", "\\p{Lt}", .is_one_case = true},
    {"Punctuation", "\\p{P}"},
    {"Control", "\\p{Cc}"},
    {"HexDigit", HEX},
    {"Hex_Digit", HEX},
    {"Assigned", "\\P{Cn}"},
    {"javaLowerCase", "\\p{Lowercase}", .is_one_case = true},
    {"javaUpperCase", "\\p{Uppercase}", .is_one_case = true},
    {"javaTitleCase", "\\p{Lt}", .is_one_case = true},
    {"javaAlphabetic", "\\p{Alphabetic}"},
    {"javaIdeographic", "\\p{Ideographic}"},
    {"javaLetter", "\\p{L}"},
    {"javaDigit", "\\p{Nd}"},
    {"javaLetterOrDigit", "\\p{L}\\p{Nd}"},
    {"javaDefined", "\\P{Cn}"},
    {"javaISOControl", "\\p{Cc}"},
    {"javaMirrored", "\\p{Bidi_Mirrored}"},
    {"javaSpaceChar", "\\p{Z}"},
    {"javaWhitespace", "\\s\\x1c-\\x1f\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}\\x{2028}"
                       "\\x{2029}\\x{205f}\\x{3000}"},
};

/* Case, spaces and punctuation do not count. */
static bool is_block_called(const char *block, Text name) {
    for (const char *at = name.bytes;; at++, block++) {
        while (at < text_end(name) && strchr(" _-", *at))
            at++;
        block += strspn(block, " _-");
        if (at == text_end(name) || !*block)
            return at == text_end(name) && !*block;
        if ((*at | 0x20) != (*block | 0x20))
            return false;
    }
}

static bool add_block(Buffer *out, Text name) {
    const uc_block_t *blocks;
    size_t count;
    uc_all_blocks(&blocks, &count);
    if (text_is_word(name, "Greek"))
        name = text_of("Greek and Coptic");
    for (size_t i = 0; i < count; i++) {
        if (!is_block_called(blocks[i].name, name))
            continue;
        bool is_surrogates = blocks[i].start >= 0xD800 && blocks[i].start <= 0xDFFF;
        if (is_surrogates)
            buffer_add(out, "\\p{Cs}");
        else
            buffer_printf(out, "\\x{%x}-\\x{%x}", blocks[i].start, blocks[i].end);
        return true;
    }
    return false;
}

static bool skip_key(Text *name, const char *key) {
    size_t length = strlen(key);
    bool is_there = name->length > length && strncasecmp(name->bytes, key, length) == 0;
    *name = text_from(*name, is_there ? length : 0);
    return is_there;
}

bool regex_add_property(Buffer *out, Text name, bool is_unicode, bool ignores_case) {
    if (skip_key(&name, "In") || skip_key(&name, "blk=") || skip_key(&name, "block="))
        return add_block(out, name);
    bool has_key = skip_key(&name, "Is") || skip_key(&name, "sc=") || skip_key(&name, "script=") ||
                   skip_key(&name, "gc=") || skip_key(&name, "general_category=");
    is_unicode |= has_key;
    for (const Property *known = properties; known < properties + COUNT_OF(properties); known++) {
        if (!(is_unicode ? text_is_word : text_is)(name, known->name))
            continue;
        bool is_ascii = known->unicode && !is_unicode;
        if (known->is_one_case && ignores_case)
            buffer_add(out, is_ascii ? "a-zA-Z" : CASED);
        else
            buffer_add(out, is_ascii || !known->unicode ? known->members : known->unicode);
        return true;
    }
    if (ignores_case && (text_is(name, "Lu") || text_is(name, "Ll") || text_is(name, "Lt")))
        name = text_of("L&");

    /* To PCRE2 a script's bare name also takes in the characters that it shares with others. */
    bool is_script = false;
    const uc_script_t *scripts;
    size_t count;
    uc_all_scripts(&scripts, &count);
    for (size_t i = 0; has_key && i < count; i++)
        is_script |= text_is_word(name, scripts[i].name);
    buffer_printf(out, "\\p{%s%.*s}", is_script ? "sc:" : "", TEXT_ARGS(name));
    return has_key || (name.length && name.length <= 2);
}
