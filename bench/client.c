/* client.c: the least that a process can do to have MongoDB answer a query, to time mpig against.
 *   bench-client URI DATABASE COLLECTION find OPTIONS
 *   bench-client URI DATABASE COLLECTION aggregate PIPELINE
 * It looks into no document, and prints how many there were. */
#include <mongoc/mongoc.h>
#include <stdio.h>
#include <string.h>

enum { URI = 1, DATABASE, COLLECTION, COMMAND, JSON, ARGUMENT_COUNT };

static bool drain(mongoc_client_t *client, char **argv, const bson_t *query, bson_error_t *error) {
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, argv[DATABASE], argv[COLLECTION]);
    bson_t everything = BSON_INITIALIZER;
    mongoc_cursor_t *cursor =
        strcmp(argv[COMMAND], "find") == 0
            ? mongoc_collection_find_with_opts(collection, &everything, query, NULL)
            : mongoc_collection_aggregate(collection, MONGOC_QUERY_NONE, query, NULL, NULL);
    size_t count = 0;
    for (const bson_t *document; mongoc_cursor_next(cursor, &document);)
        count++;
    printf("%zu\n", count);
    bool ok = !mongoc_cursor_error(cursor, error);
    mongoc_cursor_destroy(cursor);
    mongoc_collection_destroy(collection);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != ARGUMENT_COUNT) {
        fputs("usage: bench-client URI DATABASE COLLECTION find|aggregate JSON\n", stderr);
        return 2;
    }
    mongoc_init();
    bson_error_t error = {.message = "the URI is not valid"};
    mongoc_client_t *client = mongoc_client_new(argv[URI]);
    bson_t *query = bson_new_from_json((const uint8_t *)argv[JSON], -1, &error);
    bool ok = client && query && drain(client, argv, query, &error);
    if (!ok)
        fprintf(stderr, "bench-client: %s\n", error.message);
    bson_destroy(query);
    mongoc_client_destroy(client);
    mongoc_cleanup();
    return !ok;
}
