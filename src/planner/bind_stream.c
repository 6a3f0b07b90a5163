/* STREAM: a command with the clauses of its DEFINE, between a storer and a loader. */
#include "base/file.h"
#include "io/registry.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"
#include "planner/bind.h"
#include "udf/stream_command.h"

static const Statement *find_definition(Binder *binder, const AstRelation *ast) {
    if (ast->text)
        return arena_copy(binder->arena,
                          &(Statement){.text = ast->text, .text_span = ast->text_span},
                          sizeof(Statement));
    const Statement *define = map_get(&binder->defines, text_of(ast->alias.text));
    if (define && define->text)
        return define;
    bind_fail(binder, ast->text_span,
              define ? "\"%s\" is a function, not a command" : "command \"%s\" is not defined",
              ast->alias.text);
    error_hint(binder->err, "write a command in backticks, here or in a DEFINE");
    return NULL;
}

/* Pig takes 'stdin' in quotes for stdin too. */
static const char *file_of(const AstChannel *channel) {
    const char *path = channel->path;
    if (!path || text_is_word(text_of(path), channel->is_output ? "stdout" : "stdin"))
        return NULL;
    return text_starts_with(text_of(path), "./") ? path + 2 : path;
}

/* The first entry of a clause carries the rows. Any others are the command's own business. */
static AstChannel find_channel(const Statement *define, bool is_output) {
    for (size_t i = 0; i < define->channel_count; i++)
        if (define->channels[i].is_output == is_output)
            return define->channels[i];
    return (AstChannel){is_output};
}

/* CACHE writes "LOCATION#NAME". */
static bool add_shipped(Binder *binder, const AstPath *path, StreamCommand *command) {
    Arena *arena = binder->arena;
    const char *mark = path->is_cached ? strrchr(path->text, '#') : NULL;
    const char *location =
        remap_one(mark ? arena_string(arena, text_between(path->text, mark)) : path->text,
                  binder->env, arena);
    const char *name = mark ? mark + 1 : path_name(path_without_query(location, arena), arena);
    if (strchr(name, '/') || strspn(name, ".") == strlen(name))
        return bind_fail(binder, path->span, "\"%s\" cannot name a file in the command's folder",
                         name);
    for (size_t i = 0; i < command->shipped_count; i++)
        if (strcmp(command->shipped[i].name, name) == 0)
            return strcmp(command->shipped[i].location, location) == 0 ||
                   bind_fail(binder, path->span, "two files would both be called \"%s\"", name);
    ARENA_APPEND(arena, command->shipped, command->shipped_count,
                 (ShippedFile){location, name, path->span});
    return true;
}

static StorageSpec *bind_channel(Binder *binder, const AstRelation *ast, AstFunction function,
                                 const Schema *schema) {
    if (!function.name)
        function = (AstFunction){.name = "PigStreaming", .span = ast->text_span};
    return bind_storage(binder, "-", ast->text_span, function, schema, ast->span);
}

static bool names_no_server(Binder *binder, const StorageSpec *spec) {
    const char *dot = strrchr(spec->function, '.');
    if (!text_starts_with(text_of(dot ? dot + 1 : spec->function), "Mongo"))
        return true;
    bind_fail(binder, spec->function_span, "\"%s\" needs a collection, not a command",
              spec->function);
    return error_hint(binder->err, "BSONStorage and BSONLoader carry documents to and from one");
}

static bool bind_storer(Binder *binder, const StorageSpec *spec, StreamCommand *command) {
    if (!names_no_server(binder, spec))
        return false;
    const Storer *storer = registry_new_storer(spec, binder->env, binder->arena, binder->err);
    return storer && ((command->storer = file_storer_of(storer)) ||
                      bind_fail(binder, spec->function_span, "\"%s\" cannot write to a command",
                                spec->function));
}

static bool bind_loader(Binder *binder, StorageSpec *spec, StreamCommand *command) {
    if (!names_no_server(binder, spec))
        return false;
    spec->feed = ARENA_NEW(binder->arena, Feed);
    spec->feed->name = arena_printf(binder->arena, "<output of %s>", command->name);
    command->loader = registry_remake_loader(spec, binder->env, binder->arena, binder->err);
    return command->loader != NULL;
}

Relation *bind_stream(Binder *binder, const AstRelation *ast, const Relation *inputs,
                      const PlanNode *like) {
    Arena *arena = binder->arena;
    const Statement *define = find_definition(binder, ast);
    if (!define)
        return NULL;
    if (!define->text[strspn(define->text, " \t\r\n")])
        return bind_fail(binder, define->text_span, "the command is empty");
    const char *program = stream_program(define->text, arena);
    StreamCommand *command = ARENA_NEW(arena, StreamCommand);
    *command = (StreamCommand){define->text, ast->alias.text, ast->text_span,
                               .log_folder = define->log_folder};
    if (!command->name) /* The value in a leading NAME=VALUE may be a secret. */
        command->name = strchr(program, '=') ? "bash" : path_name(program, arena);
    AstChannel input = find_channel(define, false), output = find_channel(define, true);
    command->input_file = file_of(&input);
    command->output_file = file_of(&output);
    for (size_t i = 0; i < define->path_count; i++)
        if (!add_shipped(binder, &define->paths[i], command))
            return NULL;
    if (!bind_storer(binder, bind_channel(binder, ast, input.function, inputs->schema), command) ||
        !bind_loader(binder, bind_channel(binder, ast, output.function, ast->as), command))
        return NULL;
    PlanNode *node = plan_node_on(PLAN_STREAM, like, inputs->node, (ExprList){0}, arena);
    node->command = command;
    return relation_of_loader(binder, ast, node, command->loader);
}
