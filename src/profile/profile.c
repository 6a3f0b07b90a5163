#include "profile/profile.h"

#include "profile/walk.h"
#include "stdlib/library.h"

static bool collect(const Output *output, const Batch *batch, Buffer *out, Context *context) {
    Profile *profile = sink_owner(output);
    pthread_mutex_lock(&profile->lock);
    for (size_t row = 0; row < batch->count; row++) {
        const int64_t *slot = &batch->columns[0][row].integer;
        map_put(&profile->tallies, (Text){(const char *)slot, sizeof *slot},
                tally_of(batch->columns[1][row], &profile->arena), &profile->arena);
    }
    pthread_mutex_unlock(&profile->lock);
    return true;
}

static PlanNode *through(const OperatorClass *class, const PlanNode *like, PlanNode *input,
                         const Walk *walk, Arena *arena) {
    static const Field seen[SEEN_WIDTH] = {[SEEN_SLOT] = {"path", TYPE_LONG},
                                           [SEEN_VALUE] = {"value", TYPE_BYTEARRAY},
                                           [SEEN_COUNT] = {"count", TYPE_LONG}};
    PlanNode *node = plan_node_on(PLAN_PATHS, like, input, plan_all_columns(input, arena), arena);
    node->schema = schema_of(seen, SEEN_WIDTH, arena);
    node->operator_class = class;
    node->data = walk;
    return node;
}

/* All but the last of `values` are keys. */
static PlanNode *fold_last(PlanNode *input, ExprList values, Fold fold, Arena *arena) {
    PlanNode *node = plan_node_on(PLAN_AGGREGATE, input, input, values, arena);
    node->key_count = values.count - 1;
    node->folds = arena_copy(arena, &fold, sizeof fold);
    node->fold_count = 1;
    return node;
}

static PlanNode *count_values(PlanNode *seen, Arena *arena) {
    return fold_last(seen, plan_all_columns(seen, arena),
                     (Fold){"SUM", library_find("SUM")->overloads->aggregate}, arena);
}

static PlanNode *tally_counts(PlanNode *counted, Arena *arena) {
    ExprList values = plan_columns(counted, SEEN_SLOT, 1, counted->span, arena);
    ExprList pair = plan_columns(counted, SEEN_VALUE, 2, counted->span, arena);
    expr_list_add(&values, expr_tuple(arena, counted->span, pair), arena);
    return fold_last(counted, values, (Fold){"TALLY", &tally_aggregate}, arena);
}

void profile_plan(Profile *profile, const Relation *relation, Span span) {
    const Schema *schema = relation->schema;
    *profile = (Profile){
        sink_new(&(StorageSpec){.location = "-", .span = span}, (Output){collect}),
        .schema = schema,
        .has_documents = schema && schema->count == 1 && field_is_document(schema->fields),
    };
    pthread_mutex_init(&profile->lock, NULL);
    path_tree_init(&profile->tree);
    Arena *arena = &profile->arena;
    Walk *walk = ARENA_NEW(arena, Walk);
    *walk = (Walk){&profile->tree, profile->has_documents ? NULL : schema};

    const PlanNode *like = &(PlanNode){.span = span};
    PlanNode *counted =
        count_values(through(&walk_operator, like, relation->node, walk, arena), arena);
    PlanNode *tallies = plan_node_new(PLAN_UNION, like, 2, arena);
    tallies->inputs[0].node =
        tally_counts(through(&unmerged_operator, like, counted, walk, arena), arena);
    tallies->inputs[1].node = tally_counts(
        count_values(through(&merged_operator, like, counted, walk, arena), arena), arena);
    tallies->schema = tallies->inputs->node->schema;
    profile->store = plan_node_on(PLAN_STORE, like, tallies, (ExprList){0}, arena);
    profile->store->storer = &profile->collector.storer;
}

void profile_free(Profile *profile) {
    pthread_mutex_destroy(&profile->lock);
    path_tree_free(&profile->tree);
    arena_free(&profile->arena);
}
