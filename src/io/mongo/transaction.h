/* transaction.h: a whole spool written to an existing collection at once, or not at all. */
#pragma once

#include "io/mongo/delivery.h"

/* A transaction has a minute to run, and must fit in the server's cache. */
enum { TRANSACTION_BYTES_MAX = 32 << 20, TRANSACTION_RECORDS_MAX = 100000 };

typedef enum TransactionResult {
    TRANSACTION_FAILED,
    TRANSACTION_UNSUITED, /* Nothing was written, but it might be in another way. */
    TRANSACTION_COMMITTED,
} TransactionResult;

/* Each attempt starts from a copy of `delivery`. If the plan replaces the collection's contents,
 * they are deleted first. A failure has a hint that says what was written. */
TransactionResult transaction_run(const Delivery *delivery, Error *err);
