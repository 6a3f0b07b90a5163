#include "planner/step.h"

bool node_ends_step(const PlanNode *node) {
    for (size_t i = 0; i < node->consumer_count; i++)
        if (nodes_share_step(node, node->consumers[i].node))
            return false;
    return true;
}

void step_add_keyword(Buffer *out, const PlanNode *node) {
    if (node->keyword) {
        buffer_add(out, node->keyword);
        return;
    }
    const char *at = node->kind == PLAN_SCALAR ? "SCALAR" : span_text(node->span).bytes;
    if (*at == '\\') /* The short form. */
        at = "DUMP";
    for (; is_letter(*at); at++)
        buffer_add_char(out, (char)(*at & ~0x20));
}
