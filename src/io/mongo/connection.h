/* connection.h: an authenticated line to one server, and commands sent over it.
 * Threads: one thread at a time uses a Connection.
 * Reuse:   authenticating takes longer than a small job does, so a closed connection is kept, and
 *          the next open of the same URI anywhere in the process takes it. */
#pragma once

#include "io/mongo/command.h"
#include "io/mongo/location.h"

#include <mongoc/mongoc.h>
#include <stdatomic.h>

/* The server's error codes that mpig acts on. */
enum { MONGO_UNAUTHORIZED = 13, MONGO_NAMESPACE_EXISTS = 48 };

typedef enum Purpose { TO_READ, TO_WRITE } Purpose;

/* How long a command is still waited for once the run is cancelled. With no flag, until its end. */
typedef struct Patience {
    const atomic_bool *cancelled;
    int milliseconds;
} Patience;

typedef struct Connection {
    const MongoLocation *location;
    Purpose purpose;
    Patience patience;
    bool stays_on_member;    /* Even if that stops being the primary. */
    mongoc_client_t *client; /* NULL once a command has been given up on. */
    mongoc_client_session_t *session;
    uint8_t session_id[BSON_UUID_SIZE];
    uint32_t server_id;
    char member[BSON_HOST_NAME_MAX + 7]; /* That server's "host:port". */
    bool is_router, is_replica;
    uint32_t refusal; /* After a failure: the server's error code, or 0 if it did not answer. */

    bool is_broken;
    char *uri;
    struct Connection *next_idle;
} Connection;

/* Goes to `member` if that is given, and otherwise where the URI's read preference or the purpose
 * says. `location` must outlive the connection. */
Connection *connection_open(const MongoLocation *location, Purpose purpose, const char *member,
                            Error *err);

/* The same, for reads that can be cancelled. */
Connection *connection_open_to_read(const MongoLocation *location, const char *member,
                                    Patience patience, Error *err);

void connection_close(Connection *connection);

/* Whether the code is that of a host that is unreachable, shutting down or no longer primary. */
bool refusal_is_passing(uint32_t refusal);

/* Whether its last failure was a lost connection, an election or a shutdown. */
bool connection_may_recover(const Connection *connection);

/* Runs a command in the location's database, on the connection's own server and never again
 * elsewhere. Its reply replaces the contents of `reply`. Frees the command. */
bool connection_ask(Connection *connection, bson_t *command, Buffer *reply, Error *err);

/* Runs a command in `database` under the URI's write concern. Frees the command. */
bool connection_change(Connection *connection, const char *database, bson_t *command, Error *err);

/* Reports what the driver said of a failed read or write of the location. Returns false. */
bool connection_fail(Connection *connection, const bson_error_t *error, Error *err);
