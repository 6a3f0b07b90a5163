/* HiveQL's functions on text. Positions count characters, from 1. */
#include "stdlib/hive.h"
#include "stdlib/sprintf.h"
#include "stdlib/unicode.h"

#include <unicase.h>
#include <unictype.h>

/* Of bytes if it is a BINARY. */
static size_t length_of(Value value) {
    return value.type == TYPE_CHARARRAY ? utf8_length(value_text(value)) : value.length;
}

static size_t offset_in(Value value, size_t position) {
    return value.type == TYPE_CHARARRAY ? utf8_offset(value_text(value), position)
                                        : size_min(position, value.length);
}

static Value length(Call *call, const Value *args) {
    return value_int((int32_t)length_of(args[0]));
}

static Value octet_length(Call *call, const Value *args) {
    return value_int((int32_t)args[0].length);
}

static Value substring(Call *call, const Value *args) {
    int64_t start = args[1].integer, count = call->arg_count > 2 ? args[2].integer : INT64_MAX;
    start = start < 0 ? start + (int64_t)length_of(args[0]) : start - (start > 0);
    Value rest =
        value_of_text(args[0].type, text_from(value_text(args[0]),
                                              offset_in(args[0], start < 0 ? 0 : (size_t)start)));
    if (start < 0 || count <= 0)
        rest.length = 0;
    else if (count < rest.length)
        rest.length = (uint32_t)offset_in(rest, (size_t)count);
    return rest;
}

static Value position_of(Text text, Text part, int64_t start) {
    if (start < 1 || (start > 1 && (size_t)start - 1 > utf8_length(text)))
        return value_int(0);
    const char *at = text_find(text_from(text, utf8_offset(text, (size_t)start - 1)), part);
    return value_int(at ? (int32_t)utf8_length(text_between(text.bytes, at)) + 1 : 0);
}

static Value instr(Call *call, const Value *args) {
    return position_of(value_text(args[0]), value_text(args[1]), 1);
}

/* A null start gives 0. */
static Value locate(Call *call, const Value *args) {
    if (value_is_null(args[0]) || value_is_null(args[1]))
        return value_null();
    return position_of(value_text(args[1]), value_text(args[0]),
                       call->arg_count > 2 ? args[2].integer : 1);
}

static void add_repeated(Buffer *out, Text text, uint64_t count) {
    for (uint64_t i = 0; text.length && i < count; i++)
        buffer_add_text(out, text);
}

static Value repeated(Call *call, Text text, int64_t count) {
    if (count > 0 && !call_check_length(call, (uint64_t)count * text.length))
        return value_null();
    add_repeated(call_text(call), text, count > 0 ? (uint64_t)count : 0);
    return call_text_result(call);
}

static Value repeat(Call *call, const Value *args) {
    return repeated(call, value_text(args[0]), args[1].integer);
}

static Value space(Call *call, const Value *args) {
    return repeated(call, text_of(" "), args[0].integer);
}

/* `variant` is whether the padding comes first. */
static Value pad(Call *call, const Value *args) {
    Text text = value_text(args[0]), padding = value_text(args[2]);
    size_t width = args[1].integer > 0 ? (size_t)args[1].integer : 0, has = utf8_length(text);
    if (!padding.length)
        return value_null();
    if (width <= has)
        return value_chararray((Text){text.bytes, utf8_offset(text, width)});
    size_t unit = utf8_length(padding), whole = (width - has) / unit;
    if (!call_check_length(call, text.length + (whole + 1) * padding.length))
        return value_null();
    Buffer *out = call_text(call);
    if (!call->function->variant)
        buffer_add_text(out, text);
    add_repeated(out, padding, whole);
    buffer_add_bytes(out, padding.bytes, utf8_offset(padding, (width - has) % unit));
    if (call->function->variant)
        buffer_add_text(out, text);
    return call_text_result(call);
}

static Value join(Call *call, const Value *args) {
    if (value_is_null(args[0]))
        return value_null();
    Buffer *out = call_text(call);
    bool is_first = true;
    for (size_t i = 1; i < call->arg_count; i++) {
        bool is_array = args[i].type == TYPE_BAG;
        Items parts = is_array ? value_items(args[i], call->arena) : (Items){&args[i], 1};
        for (size_t j = 0; j < parts.count; j++) {
            Value part = is_array ? tuple_field(parts.at[j], 0, call->arena) : parts.at[j];
            if (value_is_null(part))
                continue;
            buffer_add_bytes(out, args[0].bytes, is_first ? 0 : args[0].length);
            buffer_add_text(out, value_text(part));
            is_first = false;
            if (!call_check_length(call, out->length))
                return value_null();
        }
    }
    return call_text_result(call);
}

static Value replace(Call *call, const Value *args) {
    Text rest = value_text(args[0]), part = value_text(args[1]);
    const char *at = part.length ? text_find(rest, part) : NULL;
    if (!at)
        return args[0];
    Buffer *out = call_text(call);
    for (; at; at = text_find(rest, part)) {
        buffer_add_text(out, text_between(rest.bytes, at));
        buffer_add_text(out, value_text(args[2]));
        rest = text_between(at + part.length, text_end(rest));
        if (!call_check_length(call, out->length + rest.length))
            return value_null();
    }
    buffer_add_text(out, rest);
    return call_text_result(call);
}

static Text take_character(Text *text) {
    Text character = {text->bytes, utf8_offset(*text, 1)};
    *text = text_from(*text, character.length);
    return character;
}

static Value translate(Call *call, const Value *args) {
    Text from = value_text(args[1]);
    Buffer *out = call_text(call);
    for (Text rest = value_text(args[0]); rest.length;) {
        Text character = take_character(&rest), to = value_text(args[2]);
        const char *at = text_find(from, character);
        if (at)
            to = text_from(to, utf8_offset(to, utf8_length(text_between(from.bytes, at))));
        buffer_add_text(out, at ? take_character(&to) : character);
    }
    return call_check_length(call, out->length) ? call_text_result(call) : value_null();
}

static Value find_in_set(Call *call, const Value *args) {
    Text rest = value_text(args[1]);
    for (int32_t position = 1;; position++) {
        const char *comma = text_find(rest, text_of(","));
        if (text_equal(comma ? text_between(rest.bytes, comma) : rest, value_text(args[0])))
            return value_int(position);
        if (!comma)
            return value_int(0);
        rest = text_between(comma + 1, text_end(rest));
    }
}

/* Occurrences may overlap. */
static Value substring_index(Call *call, const Value *args) {
    Text text = value_text(args[0]), separator = value_text(args[1]);
    int64_t count = args[2].integer, left = count < 0 ? -count : count;
    if (!separator.length || !count)
        return value_chararray(text_of(""));
    for (size_t i = 0; i + separator.length <= text.length; i++) {
        size_t at = count > 0 ? i : text.length - separator.length - i;
        if (bytes_equal(text.bytes + at, separator.bytes, separator.length) && --left == 0)
            return value_chararray(count > 0 ? (Text){text.bytes, at}
                                             : text_from(text, at + separator.length));
    }
    return args[0];
}

static Value capitalise_words(Call *call, const Value *args) {
    Buffer *out = call_text(call);
    bool starts_word = true;
    for (Text rest = unicode_to_case(value_text(args[0]), CASE_LOWER, call->arena); rest.length;) {
        uint32_t character = unicode_take(&rest);
        utf8_add(out, starts_word ? uc_totitle(character) : character);
        starts_word = uc_is_space(character);
    }
    return call_text_result(call);
}

/* Java's bytes are signed. */
static Value first_byte(Call *call, const Value *args) {
    return value_int(args[0].length ? (int8_t)args[0].bytes[0] : 0);
}

static Value character_of(Call *call, const Value *args) {
    Buffer *out = call_text(call);
    if (args[0].integer >= 0)
        utf8_add(out, (uint8_t)args[0].integer);
    return call_text_result(call);
}

static Value edit_distance(Call *call, const Value *args) {
    size_t width = utf8_length(value_text(args[1]));
    size_t *row = (size_t *)buffer_reserve(call_text(call), (width + 1) * sizeof(size_t));
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (Text a = value_text(args[0]); a.length && !*call->context->cancelled;) {
        uint32_t character = unicode_take(&a);
        size_t diagonal = row[0]++;
        Text b = value_text(args[1]);
        for (size_t j = 1; j <= width; j++) {
            size_t changed = diagonal + (character != unicode_take(&b));
            diagonal = row[j];
            row[j] = size_min(changed, size_min(row[j], row[j - 1]) + 1);
        }
    }
    return value_int((int32_t)row[width]);
}

static Value print_formatted(Call *call, const Value *args) {
    return value_is_null(args[0]) ? value_null() : sprintf_body(call, args);
}

static const Function functions[] = {
    HIVE_BODY("length", length),
    HIVE_BODY("octet_length", octet_length),
    HIVE_BODY("substr", substring),
    HIVE_BODY("instr", instr),
    HIVE_BODY("locate", locate, .takes_nulls = true),
    HIVE_BODY("repeat", repeat),
    HIVE_BODY("space", space),
    HIVE_BODY("lpad", pad, .variant = true),
    HIVE_BODY("rpad", pad),
    HIVE_BODY("concat_ws", join, .takes_nulls = true, .glues_text = true),
    HIVE_BODY("replace", replace),
    HIVE_BODY("translate", translate),
    HIVE_BODY("find_in_set", find_in_set),
    HIVE_BODY("substring_index", substring_index),
    HIVE_BODY("initcap", capitalise_words),
    HIVE_BODY("ascii", first_byte),
    HIVE_BODY("chr", character_of),
    HIVE_BODY("levenshtein", edit_distance),
    HIVE_BODY("printf", print_formatted, .takes_nulls = true),
};

const Family hive_string_family = FAMILY(NULL, functions);
