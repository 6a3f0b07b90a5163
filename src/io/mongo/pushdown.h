/* pushdown.h: turns a ScanRequest's filters into a query that lets the server skip documents.
 * The query matches every document whose row meets the filters, and maybe others, so the FILTERs
 * still run. A part that cannot be sent is dropped from an AND, and keeps a whole OR back. */
#pragma once

#include "io/format/bson/bson_decoder.h"
#include "io/mongo/catalog.h"

/* Asks the server about the fields, to fit the query to their indexes. NULL if nothing is sent. */
bson_t *pushdown_query(const BsonMapping *mapping, ExprList filters, Connection *connection,
                       const CollectionInfo *info, const Context *context);

/* The same in parts, as date_parts_cut gives them, if the filters test only one field. */
size_t pushdown_parts(const BsonMapping *mapping, ExprList filters, Connection *connection,
                      const CollectionInfo *info, const Context *context, size_t most, Text *parts,
                      Arena *arena);

/* The whole query with no server, and without scalars. It adds a line to `out` for each filter.
 * `obstacle`, unless it is NULL, is why none may be sent. */
bson_t *pushdown_explain(const BsonMapping *mapping, ExprList filters, const char *obstacle,
                         const Environment *env, Buffer *out);
