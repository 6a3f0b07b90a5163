#include "io/mongo/write_plan.h"

#include "io/mongo/connection.h"

void write_plan_describe(Buffer *out, const WritePlan *plan) {
    const MongoLocation *location = &plan->location;
    buffer_add(out, plan->replaces_contents ? "put in place of all that is in"
                    : plan->updates         ? "sent as updates to"
                                            : "inserted into");
    buffer_printf(out, location->folder ? " \"%s\" in the dump \"%s\"" : " \"%s\" on %s",
                  location->name, location->folder ? location->folder : location->hosts);
    for (size_t i = 0; i < plan->index_count; i++)
        buffer_printf(out, ", with the index %.*s",
                      TEXT_ARGS(reply_text(plan->indexes[i], "name")));
}

static void add_json(Buffer *out, Text document) {
    bson_t view;
    char *json = bson_init_static(&view, (const uint8_t *)document.bytes, document.length)
                     ? bson_as_relaxed_extended_json(&view, NULL)
                     : NULL;
    buffer_add(out, json ? json : "...");
    bson_free(json);
}

void write_plan_add_call(Buffer *out, const WritePlan *plan, Text record) {
    buffer_add(out, !plan->updates             ? "insertOne("
                    : plan->replaces_documents ? "replaceOne("
                    : plan->updates_many       ? "updateMany("
                                               : "updateOne(");
    if (plan->updates) {
        add_json(out, reply_element(record, "q").value);
        buffer_add(out, ", ");
    }
    add_json(out, plan->updates ? reply_element(record, "u").value : record);
    buffer_add(out, plan->upserts ? ", { \"upsert\" : true })\n" : ")\n");
}
