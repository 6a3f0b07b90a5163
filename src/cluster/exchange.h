/* exchange.h: the two operators that a cluster adds, by which rows leave a task and enter one. */
#pragma once

#include "cluster/blocks.h"

/* A sink for the columns that `input` fills. It must run on one thread, or two attempts could deal
 * their rows differently. */
PlanNode *send_node_new(Outlet *outlet, PlanNode *input, ExprList keys, Arena *arena);

/* The rows that came along `edge`, from a node with the schema and usage of `like`. */
PlanNode *receive_node_new(const Inbox *inbox, PlanEdge edge, const PlanNode *like, Arena *arena);

/* Has it give rows under the splits of the tasks that sent them, for a task that only relays them.
 */
void receive_as_senders(PlanNode *receive);
