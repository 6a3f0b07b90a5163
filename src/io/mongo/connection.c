/* The clients are the driver's single-threaded kind. They start no monitoring threads, and fail at
 * once when no server can be reached, where a pool's would keep trying for 30 seconds. */
#include "io/mongo/connection.h"

#include "base/waiting.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_once_t driver_started = PTHREAD_ONCE_INIT;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static Connection *idle_connections;

/* The driver would print to standard error, and quotes whole URIs. Its failures are also returned
 * as errors, which is how they are reported. */
static void ignore_log(mongoc_log_level_t level, const char *domain, const char *message,
                       void *unused) {
}

static void silence_driver(void) {
    mongoc_log_set_handler(ignore_log, NULL);
}

/* Some builds of the driver start before main, and only this runs earlier. */
__attribute__((section(".preinit_array"),
               used)) static void (*const earliest)(void) = silence_driver;

/* They also put counters in shared memory, which would outlive a process that is killed. */
__attribute__((constructor)) static void unlink_counters(void) {
    char name[32];
    snprintf(name, sizeof name, "/mongoc-%u", (unsigned)getpid());
    shm_unlink(name);
}

static void start_driver(void) {
    mongoc_init();
    unlink_counters();
}

static Connection *take_idle(const char *uri) {
    pthread_mutex_lock(&idle_lock);
    Connection **link = &idle_connections;
    while (*link && strcmp((*link)->uri, uri) != 0)
        link = &(*link)->next_idle;
    Connection *connection = *link;
    if (connection)
        *link = connection->next_idle;
    pthread_mutex_unlock(&idle_lock);
    return connection;
}

void connection_close(Connection *connection) {
    if (!connection)
        return;
    mongoc_client_session_destroy(connection->session);
    connection->session = NULL;
    if (connection->is_broken) {
        /* The idle ones would each find out only by failing that the server has changed. */
        for (Connection *next; connection; connection = next) {
            next = take_idle(connection->uri);
            mongoc_client_destroy(connection->client);
            bson_free(connection->uri);
            free(connection);
        }
        return;
    }
    pthread_mutex_lock(&idle_lock);
    connection->next_idle = idle_connections;
    idle_connections = connection;
    pthread_mutex_unlock(&idle_lock);
}

/* The driver's own text for a bad URI may quote the password, so it is never shown. */
static mongoc_client_t *new_client(const MongoLocation *location, const char *user_database,
                                   Error *err) {
    bson_error_t error;
    mongoc_uri_t *uri = mongoc_uri_new_with_error(location->uri, &error);
    if (!uri) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the MongoDB URI for \"%s\" is not valid",
                  location->name);
        error_hint(err,
                   "check its port and options; in a password, write : as %%3A and %% as %%25");
        return NULL;
    }
    if (user_database)
        mongoc_uri_set_auth_source(uri, user_database);
    if (!mongoc_uri_has_option(uri, MONGOC_URI_SOCKETTIMEOUTMS)) /* A sort can take hours. */
        mongoc_uri_set_option_as_int32(uri, MONGOC_URI_SOCKETTIMEOUTMS, 24 * 60 * 60 * 1000);
    if (!mongoc_uri_get_appname(uri))
        mongoc_uri_set_appname(uri, "mpig");
    mongoc_client_t *client = mongoc_client_new_from_uri_with_error(uri, &error);
    mongoc_uri_destroy(uri);
    if (client)
        mongoc_client_set_error_api(client, MONGOC_ERROR_API_VERSION_2);
    else
        error_set(err, ERROR_IO, NO_SPAN, "cannot connect to MongoDB at %s: %s", location->hosts,
                  error.message);
    return client;
}

/* The caller frees it. */
static mongoc_read_prefs_t *read_preference(const Connection *connection) {
    if (connection->purpose == TO_WRITE)
        return NULL;
    return connection->stays_on_member
               ? mongoc_read_prefs_new(MONGOC_READ_NEAREST)
               : mongoc_read_prefs_copy(mongoc_client_get_read_prefs(connection->client));
}

/* One use of the driver. It owns all that it touches, as it may outlive the wait for it. */
typedef struct Exchange {
    Connection connection; /* A copy, whose location may be gone. */
    char *name;            /* Of the member to reach, or of the database to ask. */
    bson_t *command;
    Buffer reply;
    bson_error_t error;
    bool ok;
} Exchange;

static void exchange_free(Exchange *exchange) {
    bson_free(exchange->name);
    bson_destroy(exchange->command);
    free(exchange);
}

static void discard_exchange(void *data) {
    Exchange *exchange = data;
    mongoc_client_session_destroy(exchange->connection.session);
    mongoc_client_destroy(exchange->connection.client);
    buffer_free(&exchange->reply);
    exchange_free(exchange);
}

/* The driver cannot be interrupted while it waits for a server. Frees the command. */
static bool use_driver(Connection *connection, void (*run)(void *), const char *name,
                       bson_t *command, Buffer *reply, bson_error_t *error) {
    Exchange *exchange = NEW(Exchange);
    *exchange = (Exchange){*connection, bson_strdup(name), command};
    Patience patience = connection->patience;
    if (connection->client && !patience.cancelled) {
        run(exchange);
    } else if (connection->client && !blocking_call((BlockingCall){run, discard_exchange, exchange},
                                                    patience.cancelled, patience.milliseconds)) {
        connection->client = NULL;
        connection->session = NULL;
        connection->is_broken = true;
        return false;
    }
    *connection = exchange->connection;
    *reply = exchange->reply;
    *error = exchange->error;
    bool ok = exchange->ok;
    exchange_free(exchange);
    return ok;
}

static uint32_t id_of_member(mongoc_client_t *client, const char *member) {
    size_t count;
    mongoc_server_description_t **servers = mongoc_client_get_server_descriptions(client, &count);
    uint32_t id = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(mongoc_server_description_host(servers[i])->host_and_port, member) == 0)
            id = mongoc_server_description_id(servers[i]);
    mongoc_server_descriptions_destroy_all(servers, count);
    return id;
}

/* Picks the server, authenticates there if that is still to do, and starts a session. */
static bool reach_server(Connection *connection, const char *member, bson_error_t *error) {
    mongoc_client_t *client = connection->client;
    mongoc_read_prefs_t *preference = read_preference(connection);
    mongoc_server_description_t *server =
        mongoc_client_select_server(client, connection->purpose == TO_WRITE, preference, error);
    mongoc_read_prefs_destroy(preference);
    if (!server)
        return false;
    connection->server_id =
        member ? id_of_member(client, member) : mongoc_server_description_id(server);
    mongoc_server_description_destroy(server);
    if (!connection->server_id) {
        bson_set_error(error, 0, 0, "%s is no longer a member", member);
        return false;
    }
    server = mongoc_client_get_handshake_description(client, connection->server_id, NULL, error);
    if (!server)
        return false;
    const char *type = mongoc_server_description_type(server);
    connection->is_replica = text_starts_with(text_of(type), "RS");
    connection->is_router = !connection->is_replica && strcmp(type, "Standalone") != 0;
    snprintf(connection->member, sizeof connection->member, "%s",
             mongoc_server_description_host(server)->host_and_port);
    mongoc_server_description_destroy(server);

    mongoc_session_opt_t *options = mongoc_session_opts_new();
    mongoc_session_opts_set_causal_consistency(options, false);
    connection->session = mongoc_client_start_session(client, options, error);
    mongoc_session_opts_destroy(options);
    if (!connection->session)
        return false;
    const bson_t *id = mongoc_client_session_get_lsid(connection->session);
    reply_uuid(command_bytes(id), "id", connection->session_id);
    return true;
}

static void run_reach(void *data) {
    Exchange *exchange = data;
    exchange->ok = reach_server(&exchange->connection, exchange->name, &exchange->error);
}

static bool is_failed_login(const bson_error_t *error) {
    return error->domain == MONGOC_ERROR_CLIENT && error->code == MONGOC_ERROR_CLIENT_AUTHENTICATE;
}

static void report_unreached(const Connection *connection, const bson_error_t *error, Error *err) {
    const char *hosts = connection->location->hosts;
    const mongoc_uri_t *uri = mongoc_client_get_uri(connection->client);
    if (is_failed_login(error) && mongoc_uri_get_username(uri)) {
        error_set(err, ERROR_IO, NO_SPAN, "cannot log in to MongoDB at %s as \"%s\": %s", hosts,
                  mongoc_uri_get_username(uri), error->message);
        error_hint(err,
                   "check the password; if the user is not defined in the database \"%s\", "
                   "add ?authSource=DATABASE to the URI",
                   mongoc_uri_get_auth_source(uri));
        return;
    }
    const char *detail = strstr(error->message, "): ["); /* What precedes it is driver jargon. */
    error_set(err, ERROR_IO, NO_SPAN, "cannot connect to MongoDB at %s: %s", hosts,
              detail ? detail + 3 : error->message);
    error_hint(err,
               "--mongo URI points the script at another server, and --mongo FOLDER at a dump");
}

/* `user_database` overrides where the URI has its user looked up. */
static Connection *try_to_open(const Connection *model, const char *member,
                               const char *user_database, bson_error_t *error, Error *err) {
    const MongoLocation *location = model->location;
    Connection *connection = user_database ? NULL : take_idle(location->uri);
    if (!connection) {
        mongoc_client_t *client = new_client(location, user_database, err);
        if (!client)
            return NULL;
        connection = NEW(Connection);
        connection->client = client;
        connection->uri = bson_strdup(location->uri);
    }
    *connection = (Connection){location,           model->purpose,
                               model->patience,    model->stays_on_member,
                               connection->client, .uri = connection->uri};
    if (use_driver(connection, run_reach, member, NULL, &(Buffer){0}, error))
        return connection;
    if (connection->client)
        report_unreached(connection, error, err);
    else
        error_interrupted(err);
    connection->is_broken = true;
    connection_close(connection);
    return NULL;
}

/* A --mongo URI that names no database can be read in two ways. By itself it means a user of
 * "admin". Put in place of a location's server part, it means a user of that location's database.
 */
static Connection *open_like(const Connection *model, const char *member, Error *err) {
    pthread_once(&driver_started, start_driver);
    bson_error_t error = {0};
    Error failure = {0};
    Connection *connection = try_to_open(model, member, NULL, &error, &failure);
    if (!connection && is_failed_login(&error) && model->location->names_no_database)
        connection = try_to_open(model, member, model->location->database, &error, &failure);
    if (!connection)
        *err = failure;
    return connection;
}

Connection *connection_open(const MongoLocation *location, Purpose purpose, const char *member,
                            Error *err) {
    return open_like(&(Connection){location, purpose}, member, err);
}

Connection *connection_open_to_read(const MongoLocation *location, const char *member,
                                    Patience patience, Error *err) {
    Connection *connection =
        open_like(&(Connection){location, TO_READ, patience, member != NULL}, member, err);
    if (connection) /* A router picks the shards' members by the URI's preference. */
        connection->stays_on_member &= connection->is_replica;
    return connection;
}

bool connection_fail(Connection *connection, const bson_error_t *error, Error *err) {
    connection->refusal = error->domain == MONGOC_ERROR_SERVER ? error->code : 0;
    connection->is_broken |= !connection->refusal;
    return error_set(err, ERROR_IO, NO_SPAN, "cannot %s \"%s\" on %s: %s",
                     connection->purpose == TO_READ ? "read" : "write to",
                     connection->location->name, connection->member, error->message);
}

/* The codes are those of the drivers' specification of retryable reads. */
bool refusal_is_passing(uint32_t refusal) {
    static const uint32_t codes[] = {6,    7,     89,    91,    134,   189,  262,
                                     9001, 10107, 11600, 11602, 13435, 13436};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (refusal == codes[i])
            return true;
    return false;
}

bool connection_may_recover(const Connection *connection) {
    return refusal_is_passing(connection->refusal) || (connection->is_broken && connection->client);
}

static void run_command(void *data) {
    Exchange *exchange = data;
    const Connection *connection = &exchange->connection;
    bson_t options = BSON_INITIALIZER, answer = BSON_INITIALIZER;
    mongoc_read_prefs_t *preference = read_preference(connection);
    BSON_APPEND_INT32(&options, "serverId", (int32_t)connection->server_id);
    exchange->ok =
        mongoc_client_session_append(connection->session, &options, &exchange->error) &&
        mongoc_client_command_with_opts(connection->client, exchange->name, exchange->command,
                                        preference, &options, &answer, &exchange->error);
    mongoc_read_prefs_destroy(preference);
    bson_destroy(&options);

    uint32_t length;
    exchange->reply.bytes =
        (char *)bson_destroy_with_steal(&answer, true, &length); /* From malloc. */
    exchange->reply.length = exchange->reply.capacity = length;
}

bool connection_ask(Connection *connection, bson_t *command, Buffer *reply, Error *err) {
    bson_error_t error;
    buffer_free(reply);
    if (use_driver(connection, run_command, connection->location->database, command, reply, &error))
        return true;
    return connection->client ? connection_fail(connection, &error, err) : error_interrupted(err);
}

bool connection_change(Connection *connection, const char *database, bson_t *command, Error *err) {
    bson_error_t error;
    bool ok = mongoc_client_write_command_with_opts(connection->client, database, command, NULL,
                                                    NULL, &error);
    bson_destroy(command);
    return ok || connection_fail(connection, &error, err);
}
