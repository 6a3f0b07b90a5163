/* PageRank, of a graph that is one bag. */
#include "data/number.h"
#include "stdlib/collections.h"

typedef struct Settings {
    double alpha, tolerance, rounds;
    bool shares_dangling, has_biases;
} Settings;

typedef struct Node {
    Value id;
    double bias, weight; /* The weight of all its outgoing edges. */
    double rank, incoming;
} Node;

typedef struct Edge {
    const Node *from;
    Node *to;
    double weight;
} Edge;

typedef struct Graph {
    Map nodes;
    Edge *edges;
    size_t edge_count;
    double total_bias;
} Graph;

static Node *node_for(Graph *graph, Value id, Arena *arena) {
    Text key = {(const char *)&id.integer, sizeof id.integer};
    Node *node = map_get(&graph->nodes, key);
    if (!node) {
        node = ARENA_NEW(arena, Node);
        node->id = id;
        map_put(&graph->nodes, key, node, arena);
    }
    return node;
}

static Value field_as(Call *call, Value tuple, size_t index, Type type) {
    return call_cast(call, tuple_field(tuple, index, call->arena), type);
}

static Graph read_graph(Call *call, Items sources, bool has_biases) {
    Graph graph = {0};
    for (const Value *source = sources.at; source < sources.at + sources.count; source++) {
        Value id = field_as(call, *source, 0, TYPE_INT);
        if (value_is_null(id))
            continue;
        Node *from = node_for(&graph, id, call->arena);
        double bias = has_biases ? field_as(call, *source, 2, TYPE_DOUBLE).real : 0;
        from->bias += bias;
        graph.total_bias += bias;
        Items targets = value_items(field_as(call, *source, 1, TYPE_BAG), call->arena);
        for (size_t i = 0; i < targets.count; i++) {
            double weight = field_as(call, targets.at[i], 1, TYPE_DOUBLE).real;
            if (value_is_null(id = field_as(call, targets.at[i], 0, TYPE_INT)))
                continue;
            Edge edge = {from, node_for(&graph, id, call->arena), weight};
            if (weight > 0) {
                from->weight += weight;
                ARENA_APPEND(call->arena, graph.edges, graph.edge_count, edge);
            }
        }
    }
    return graph;
}

/* Returns how much the ranks moved in all. */
static double spread_ranks(const Graph *graph, const Settings *settings) {
    double count = (double)graph->nodes.count, dangling = 0, change = 0;
    for (const Edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        edge->to->incoming += edge->from->rank * edge->weight / edge->from->weight;
    for (size_t i = 0; settings->shares_dangling && i < graph->nodes.count; i++) {
        const Node *node = graph->nodes.entries[i].value;
        dangling += node->weight == 0 ? node->rank / count : 0;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        Node *node = graph->nodes.entries[i].value;
        double jump = settings->has_biases ? node->bias / graph->total_bias : 1 / count;
        double rank = (1 - settings->alpha) * jump + settings->alpha * (node->incoming + dangling);
        change += fabs(rank - node->rank);
        node->rank = rank;
        node->incoming = 0;
    }
    return change;
}

static Value page_rank(Call *call, const Value *args) {
    const Settings *settings = call->data;
    Graph graph = read_graph(call, value_items(args[0], call->arena), settings->has_biases);
    size_t count = graph.nodes.count;
    for (size_t i = 0; i < count; i++)
        ((Node *)graph.nodes.entries[i].value)->rank = 1 / (double)count;
    for (int64_t round = 1; spread_ranks(&graph, settings) > settings->tolerance; round++)
        if ((double)round >= settings->rounds || *call->context->cancelled)
            break;
    Value *ranks = values_alloc(call->arena, count);
    for (size_t i = 0; i < count; i++) {
        const Node *node = graph.nodes.entries[i].value;
        ranks[i] = TUPLE_OF(call->arena, node->id, value_float((float)node->rank));
    }
    return value_bag(ranks, count);
}

/* Other names, such as those that bound DataFu's memory, are ignored. */
static bool bind_settings(Binding *binding) {
    Settings *settings = ARENA_NEW(binding->arena, Settings);
    *settings = (Settings){.alpha = 0.85, .tolerance = 1e-16, .rounds = 150};
    binding->data = settings;
    if (binding->option_count % 2)
        return binding_fail(binding, "DEFINE must give names and values in turn");
    for (size_t i = 0; i < binding->option_count; i += 2) {
        Text name = text_of(binding->options[i]), value = text_of(binding->options[i + 1]);
        double *number = text_is(name, "alpha")       ? &settings->alpha
                         : text_is(name, "tolerance") ? &settings->tolerance
                         : text_is(name, "max_iters") ? &settings->rounds
                                                      : NULL;
        if (number && !(number_parse_double(value, number) && isfinite(*number)))
            return binding_fail(binding, "%s must be a number", name.bytes);
        settings->shares_dangling |= text_is(name, "dangling_nodes") && text_is_word(value, "true");
        settings->has_biases |= text_is(name, "node_biasing") && text_is_word(value, "true");
    }
    return true;
}

static const Function functions[] = {
    {.name = "PageRank",
     .package = "datafu.pig.linkanalysis",
     .overloads = OVERLOADS({"(sources:{}) -> {(node:int, rank:float)}", page_rank}),
     .bind = bind_settings,
     .doc = "The rank of each node, from tuples of (source, {(target, weight)}). DEFINE gives "
            "names and values: 'alpha', 'tolerance', 'max_iters', 'dangling_nodes' to share out "
            "the rank of nodes with no edges, and 'node_biasing' for a third field of biases.",
     .example = "PageRank({(1, {(2, 1.0)}), (2, {(1, 1.0)})})",
     .result = "{(1,0.5),(2,0.5)}"},
};

const Family graph_family = FAMILY("Graphs", functions);
