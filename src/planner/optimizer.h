/* optimizer.h: applies the rules in rules/ to a plan. */
#pragma once

#include "planner/plan.h"

typedef struct RuleSet {
    uint32_t disabled; /* A bit for each rule. */
} RuleSet;

/* As -t does: by mpig's name or Pig's, or "All". */
bool rule_set_disable(RuleSet *set, const char *name, Error *err);

void optimize(Plan *plan, RuleSet set);
