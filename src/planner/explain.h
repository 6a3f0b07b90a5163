/* explain.h: a plan as a tree or a graph, from each STORE down to what its loaders will ask for.
 * Passwords are redacted. */
#pragma once

#include "planner/plan.h"

typedef struct ExplainStyle {
    bool is_dot;   /* For Graphviz. */
    bool is_brief; /* Headings alone. */
} ExplainStyle;

void explain(Buffer *out, const Plan *plan, ExplainStyle style);

/* What a node is, and where in the script. It may hold a password. */
void explain_add_heading(Buffer *out, const PlanNode *node);
