/* The mongo-hadoop connector's storers. They differ in their arguments and in the record that a row
 * becomes. The records are spooled, and then go to a server or to a dump. */
#include "base/aftermath.h"
#include "base/suggest.h"
#include "data/format.h"
#include "data/schema_parser.h"
#include "io/format/bson/bson_text.h"
#include "io/mongo/connection.h"
#include "io/mongo/dump_store.h"
#include "io/mongo/dump_update.h"
#include "io/mongo/keyed_update.h"
#include "io/mongo/server_store.h"
#include "io/mongo/update_template.h"
#include "io/storage_class.h"
#include "io/transport/location.h"

/* A server takes at most 100,000 in one message. Updates are slower, and Ctrl-C waits for them. */
enum { INSERT_BATCH = 10000, UPDATE_BATCH = 1000, BATCH_MAX = 100000 };

typedef struct MongoStorer {
    Storer storer;
    WritePlan plan;
    const UpdateTemplate *template; /* The first of these three that is set makes the records. */
    const KeyedUpdate *keyed_update;
    const BsonEncoder *encoder;
} MongoStorer;

typedef struct MongoOutput {
    Output output;
    const MongoStorer *storer;
    Spool spool;
    ServerStore *server; /* NULL for a dump. */
} MongoOutput;

static bool encode(const MongoStorer *storer, const Batch *batch, Buffer *out, Context *context) {
    return storer->template       ? update_template_fill(storer->template, batch, out, context)
           : storer->keyed_update ? keyed_update_fill(storer->keyed_update, batch, out, context)
                                  : bson_encode(storer->encoder, batch, out, context);
}

static bool output_encode(const Output *output, const Batch *batch, Buffer *out, Context *context) {
    return encode(((const MongoOutput *)output)->storer, batch, out, context);
}

static bool output_write(Output *output, Text bytes, Context *context) {
    MongoOutput *self = (MongoOutput *)output;
    if (!spool_add(&self->spool, bytes, &context->err))
        return false;
    if (self->server)
        server_store_advance(self->server, output->is_sorted);
    return true;
}

static bool output_commit(Output *output, Context *context) {
    MongoOutput *self = (MongoOutput *)output;
    spool_complete(&self->spool);
    if (!self->server)
        return dump_store(&self->storer->plan, &self->spool, context);
    if (!server_store_commit(self->server, output->is_sorted, &context->err))
        return false;
    aftermath_note_commit();
    return true;
}

static void output_close(Output *output) {
    MongoOutput *self = (MongoOutput *)output;
    if (self->server)
        server_store_close(self->server);
    spool_close(&self->spool);
    free(self);
}

/* Connecting now finds a wrong password before the work is done. It costs nothing, because the
 * load and the commit both reuse the connection. */
static Output *open_output(const Storer *storer, Context *context) {
    static const char batch_key[] = "mongo.output.batch.size";
    const WritePlan *plan = &((const MongoStorer *)storer)->plan;
    Error *err = &context->err;
    int64_t batch = plan->updates ? UPDATE_BATCH : INSERT_BATCH;
    if (!environment_count(context->env, batch_key, &batch, err) ||
        (!batch && !error_set(err, ERROR_SCRIPT, NO_SPAN, "%s must be at least 1", batch_key)))
        return NULL;
    MongoOutput *self = NEW(MongoOutput);
    self->output = (Output){output_encode, output_write, output_commit, output_close};
    self->storer = (const MongoStorer *)storer;
    if (spool_open(&self->spool, context->env->temporary_folder, size_min((size_t)batch, BATCH_MAX),
                   err) &&
        (plan->location.folder
             ? dump_store_check(plan, err)
             : (self->server = server_store_open(plan, &self->spool, context)) != NULL))
        return &self->output;
    output_close(&self->output);
    return NULL;
}

/* Opening only asks questions. It is writing that starts to stage. */
static bool check_target(const Storer *storer, TargetState state, Buffer *effect,
                         Context *context) {
    Output *output = open_output(storer, context);
    if (!output)
        return false;
    output_close(output);
    write_plan_describe(effect, &((const MongoStorer *)storer)->plan);
    return true;
}

static bool rehearse(const Storer *storer, const Batch *batch, Buffer *out, Context *context) {
    const MongoStorer *self = (const MongoStorer *)storer;
    Buffer encoded = {0};
    bool ok = encode(self, batch, &encoded, context);
    Text records = buffer_text(&encoded);
    for (int i = 0; ok && records.length && i < REHEARSED_WRITES_MAX; i++)
        write_plan_add_call(out, &self->plan, take_record(&records));
    buffer_free(&encoded);
    return ok;
}

static bool check_option_count(const StorageSpec *spec, size_t least, size_t most,
                               const char *usage, Error *err) {
    return (spec->option_count >= least && spec->option_count <= most) ||
           error_set(err, ERROR_SCRIPT, spec->function_span, "%s", usage);
}

/* NULL if it is absent or blank. */
static const char *option(const StorageSpec *spec, size_t index) {
    return index < spec->option_count && text_trim(text_of(spec->options[index])).length
               ? spec->options[index]
               : NULL;
}

static bool make_encoder(MongoStorer *self, const BsonForm *form, Arena *arena, Error *err) {
    if (!(self->encoder = bson_encoder_new(self->storer.spec.schema, form, arena, err)))
        return false;
    self->plan.may_repeat_ids = bson_encoder_may_write(self->encoder, text_of("_id"));
    return true;
}

/* With no USING, a STORE undoes what such a LOAD does: "id" is "_id", and a bag of single values is
 * an array of them. */
static BsonForm plain_form(const Schema *schema) {
    bool names_id = schema && schema_find(schema, "u__id", &(size_t){0}) == SCHEMA_FOUND;
    names_id |= schema && schema_find(schema, "_id", &(size_t){0}) == SCHEMA_FOUND;
    return (BsonForm){.id_alias = names_id ? NULL : "id", .unwraps_elements = true};
}

static bool set_up_insert(MongoStorer *self, const StorageSpec *spec, Arena *arena, Error *err) {
    BsonForm form = spec->function ? (BsonForm){option(spec, 0)} : plain_form(spec->schema);
    return check_option_count(
               spec, 0, 2,
               "MongoInsertStorage takes at most two arguments, the first being the name for _id",
               err) &&
           make_encoder(self, &form, arena, err);
}

/* Adds the name that a server would give it: "a_1_b_-1". */
static void add_index_name(Buffer *index, Text keys, Arena *arena) {
    Buffer name = {0};
    BsonElement key;
    for (BsonWalk walk = bson_walk(keys); bson_next(&walk, &key);) {
        buffer_printf(&name, "%s%.*s_", name.length ? "_" : "", TEXT_ARGS(key.key));
        value_format(&name, bson_element_value(&key, arena));
    }
    bson_write_element(&(BsonWriter){index}, text_of("name"), value_chararray(buffer_text(&name)),
                       &bson_shapeless);
    buffer_free(&name);
}

/* From "{keys}, {options}", where the options may be left out. */
static bool parse_index(const char *text, Arena *arena, Text *result, Error *err) {
    Text keys, options;
    if (!bson_parse_legacy_prefix(&text, "an index's keys", arena, &keys, err) ||
        !bson_parse_legacy_json(*text ? text + (*text == ',') : "{}", "an index's options", arena,
                                &options, err))
        return error_hint(err,
                          "an argument is 'update [key, ...]', 'multi [key, ...]' or an index, "
                          "such as '{city: 1}, {unique: true}'");
    if (keys.length == BSON_EMPTY_SIZE)
        return error_set(err, ERROR_SCRIPT, NO_SPAN, "an index needs at least one key");
    Buffer index = {0};
    bson_begin_document(&index);
    bson_add_element(&index, &(BsonElement){BSON_TYPE_DOCUMENT, text_of("key"), keys});
    if (!reply_element(options, "name").type)
        add_index_name(&index, keys, arena);
    BsonElement member;
    for (BsonWalk walk = bson_walk(options); bson_next(&walk, &member);)
        if (!text_is(member.key, "dropDups"))
            bson_add_element(&index, &member);
    bson_end_document(&index, 0);
    result->length = index.length;
    result->bytes = buffer_finish(&index, arena);
    return true;
}

/* Gives what is inside "`word` [...]". */
static bool parse_keys(const char *argument, const char *word, Text *keys) {
    Text text = text_trim(text_of(argument));
    if (!text_starts_with(text, word))
        return false;
    text = text_trim(text_from(text, strlen(word)));
    if (!text_starts_with(text, "[") || !text_ends_with(text, "]"))
        return false;
    *keys = text_between(text.bytes + 1, text_end(text) - 1);
    return true;
}

static bool set_up_storage(MongoStorer *self, const StorageSpec *spec, Arena *arena, Error *err) {
    WritePlan *plan = &self->plan;
    Text keys = {0}, *indexes = ARENA_ARRAY(arena, Text, spec->option_count);
    plan->indexes = indexes;
    for (size_t i = 0; i < spec->option_count; i++) {
        const char *argument = spec->options[i];
        bool is_multi = parse_keys(argument, "multi", &keys);
        if (is_multi || parse_keys(argument, "update", &keys)) {
            if (plan->updates)
                return error_set(err, ERROR_SCRIPT, NO_SPAN,
                                 "the keys to update by are given twice");
            plan->updates = plan->upserts = true;
            plan->updates_many = is_multi;
        } else if (option(spec, i) &&
                   !parse_index(argument, arena, &indexes[plan->index_count++], err)) {
            return false;
        }
    }
    return make_encoder(self, &(BsonForm){.splices = SPLICE_MAPS, .makes_no_id = plan->updates},
                        arena, err) &&
           (!plan->updates ||
            (self->keyed_update = keyed_update_new(keys, self->encoder, spec, arena, err)));
}

static bool read_update_options(WritePlan *plan, const char *json, Arena *arena, Error *err) {
    static const char *const names[] = {"upsert", "multi", "replace"};
    bool *flags[] = {&plan->upserts, &plan->updates_many, &plan->replaces_documents};
    Text options;
    if (!bson_parse_legacy_json(json ? json : "{}", "the options", arena, &options, err))
        return false;
    BsonElement member;
    for (BsonWalk walk = bson_walk(options); bson_next(&walk, &member);) {
        Suggestion suggestion = {member.key};
        size_t i = 0;
        while (i < COUNT_OF(names) && !text_is(member.key, names[i]))
            suggestion_offer(&suggestion, names[i++]);
        if (i == COUNT_OF(names) ||
            (member.type != BSON_TYPE_BOOL && member.type != BSON_TYPE_INT32)) {
            error_set(
                err, ERROR_SCRIPT, NO_SPAN,
                "cannot use the option \"%s\": upsert, multi and replace may be true or false",
                member.key.bytes);
            return i == COUNT_OF(names) && suggestion_hint(&suggestion, err);
        }
        *flags[i] = bson_element_value(&member, arena).integer != 0;
    }
    if (!reply_element(options, "upsert").type)
        plan->upserts = !plan->replaces_documents;
    return !plan->updates_many || !plan->replaces_documents ||
           error_set(err, ERROR_SCRIPT, NO_SPAN, "multi and replace cannot both be true");
}

static bool set_up_update(MongoStorer *self, const StorageSpec *spec, Arena *arena, Error *err) {
    WritePlan *plan = &self->plan;
    plan->updates = plan->may_repeat_ids = true;
    TemplateSpec template = {
        .given = spec->schema, .unwrapped = option(spec, 3), .span = spec->span};
    if (!check_option_count(spec, 2, 5,
                            "MongoUpdateStorage takes a query and an update, and then optionally a "
                            "schema, a name to unwrap and options",
                            err) ||
        !bson_parse_legacy_json(spec->options[0], "the query", arena, &template.query, err) ||
        !bson_parse_legacy_json(spec->options[1], "the update", arena, &template.change, err) ||
        (option(spec, 2) && !schema_parse_text(option(spec, 2), arena, &template.declared, err)) ||
        !read_update_options(plan, option(spec, 4), arena, err))
        return false;
    template.is_replacement = plan->replaces_documents;
    if (!(self->template = update_template_new(&template, arena, err)))
        return false;
    plan->needs_server = !dump_update_check(template.query, template.change,
                                            plan->location.folder ? err : &(Error){0});
    return !plan->needs_server || !plan->location.folder;
}

/* This is read where the STORE stands, so that a later SET cannot empty an earlier one's target. */
static bool read_write_mode(WritePlan *plan, const Environment *env, Error *err) {
    const char *mode = environment_setting(env, "mpig.mongo.write");
    plan->replaces_contents = mode && strcmp(mode, "replace") == 0;
    if (mode && !plan->replaces_contents && strcmp(mode, "append") != 0)
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "mpig.mongo.write must be \"append\" or \"replace\", not \"%s\"", mode);
    if (!plan->replaces_contents || !plan->updates)
        return true;
    error_set(err, ERROR_SCRIPT, NO_SPAN,
              "this STORE updates \"%s\", which mpig.mongo.write says to replace",
              plan->location.name);
    return error_hint(err, "put SET mpig.mongo.write append; before it");
}

typedef bool (*SetUp)(MongoStorer *self, const StorageSpec *spec, Arena *arena, Error *err);

static const Storer *new_storer(SetUp set_up, const StorageSpec *spec, const Environment *env,
                                Arena *arena, Error *err) {
    MongoStorer *self = ARENA_NEW(arena, MongoStorer);
    self->storer =
        (Storer){.spec = *spec, .open = open_output, .check = check_target, .rehearse = rehearse};
    if (!mongo_location_parse(spec->location, env, arena, &self->plan.location, err)) {
        error_locate(err, spec->location_span);
        return NULL;
    }
    if (!set_up(self, spec, arena, err) || !read_write_mode(&self->plan, env, err))
        return NULL;
    self->storer.appends = !self->plan.replaces_contents;
    return &self->storer;
}

static const Storer *new_insert_storage(const StorageSpec *spec, const Environment *env,
                                        Arena *arena, Error *err) {
    return new_storer(set_up_insert, spec, env, arena, err);
}

static const Storer *new_storage(const StorageSpec *spec, const Environment *env, Arena *arena,
                                 Error *err) {
    return new_storer(set_up_storage, spec, env, arena, err);
}

static const Storer *new_update_storage(const StorageSpec *spec, const Environment *env,
                                        Arena *arena, Error *err) {
    return new_storer(set_up_update, spec, env, arena, err);
}

const StorageClass mongo_storer_classes[] = {
    {MONGO_CONNECTOR, "MongoInsertStorage", .new_storer = new_insert_storage, .purpose = "mongo",
     .is_default_for = location_is_mongo},
    {MONGO_CONNECTOR, "MongoStorage", .new_storer = new_storage},
    {MONGO_CONNECTOR, "MongoUpdateStorage", .new_storer = new_update_storage},
    {0},
};
