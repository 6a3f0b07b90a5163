#include "io/mongo/date_parts.h"

#include "io/mongo/query_cost.h"

enum {
    SAMPLE_DOCUMENTS = 2000,
    PART_DOCUMENTS_MIN = 25000, /* Fewer are fetched in the time that a login takes. */
};

/* The date that comes after `skip` others, upward or downward. Only the index is read. */
static bool find_date(Connection *connection, const char *path, Text filter, int32_t direction,
                      int32_t skip, long double *date) {
    bson_t *command = BCON_NEW("find", BCON_UTF8(connection->location->collection));
    command_add(command, "filter", filter);
    BCON_APPEND(command, "sort", "{", path, BCON_INT32(direction), "}");
    BCON_APPEND(command, "skip", BCON_INT32(skip), "limit", BCON_INT32(1));
    BCON_APPEND(command, "singleBatch", BCON_BOOL(true), "returnKey", BCON_BOOL(true));
    Buffer reply = {0};
    BsonElement key;
    connection_ask(connection, command, &reply, &(Error){0});
    Text keys = reply_element(buffer_text(&reply), "cursor.firstBatch.0").value;
    bool is_found =
        keys.length && bson_find(keys, text_of(path), &key) && key.type == BSON_TYPE_DATE_TIME;
    if (is_found)
        *date = (int64_t)load_u64(key.value.bytes);
    buffer_free(&reply);
    return is_found;
}

static Text query_of(Selection values, Cut from, Cut to, const char *path, Arena *arena) {
    values.ranges[DATES] = (Ranges){&(Range){from, to}, 1};
    return command_keep(selection_query(&values, path), arena);
}

/* The dates are taken to be spread as evenly as the first few. If not, the parts are just uneven.
 * An array could match several parts, so the index must hold none. */
size_t date_parts_cut(Connection *connection, FieldTest *test, size_t most, Text *parts,
                      Arena *arena) {
    const char *path = test->path;
    Query whole = {.pushed = command_keep(selection_query(&test->values, path), arena)};
    if (test->values.ranges[DATES].count != 1 ||
        !query_cost_of_find(connection, &whole).holds_no_arrays)
        return 0;
    Range range = test->values.ranges[DATES].at[0];
    Text dates = query_of((Selection){0}, range.from, range.to, path, arena);
    long double first, sampled, last;
    if (!find_date(connection, path, dates, 1, SAMPLE_DOCUMENTS, &sampled) ||
        !find_date(connection, path, dates, 1, 0, &first) ||
        !find_date(connection, path, dates, -1, 0, &last) || last - first < most)
        return 0;
    long double documents = SAMPLE_DOCUMENTS * (last - first) / fmaxl(sampled - first, 1);
    size_t count = (size_t)fminl(most, documents / PART_DOCUMENTS_MIN);
    if (count < 2)
        return 0;

    Cut from = range.from;
    for (size_t i = 0; i < count; i++) {
        Cut to = i + 1 < count ? (Cut){floorl(first + (last - first) * (i + 1) / count)} : range.to;
        parts[i] = query_of(i ? (Selection){0} : test->values, from, to, path, arena);
        from = to;
    }
    return count;
}
