/* ast.h: a HiveQL statement as it was written, after its variables. Nothing here is resolved. */
#pragma once

#include "data/hive_type.h"

/* A name, in lower case, or the value of a string. `text` is NULL where none was written. */
typedef struct HiveWord {
    const char *text;
    Span span;
} HiveWord;

typedef struct HiveWords {
    HiveWord *at;
    size_t count;
} HiveWords;

typedef struct HiveTableName {
    HiveWord database, name;
    Span span;
} HiveTableName;

typedef enum HiveAstKind {
    HIVE_AST_CONSTANT, /* `constant`: a null, a boolean or a string. */
    HIVE_AST_NUMBER,   /* `name` is its text, with any minus sign and suffix. */
    HIVE_AST_NAME,
    HIVE_AST_DOT,  /* args[0].`name`: a table's column or a struct's field. */
    HIVE_AST_STAR, /* *, or `name`.* */
    HIVE_AST_CALL, /* `name`(args). Operators are calls too: functions.h has their names. */
    HIVE_AST_CAST, /* args[0] as `type`. So is DATE '2020-01-31'. */
} HiveAstKind;

typedef struct HiveAst HiveAst;

typedef struct HiveAsts {
    const HiveAst **at;
    size_t count;
} HiveAsts;

struct HiveAst {
    HiveAstKind kind;
    Span span;
    HiveWord name;
    HiveAsts args;
    Value constant;
    const HiveType *type;
    bool is_distinct; /* As in count(DISTINCT x). */
    size_t depth;
};

static inline bool hive_ast_is_call(const HiveAst *ast, const char *name) {
    return ast->kind == HIVE_AST_CALL && strcmp(ast->name.text, name) == 0;
}

static inline bool hive_ast_is_explode(const HiveAst *ast) {
    return hive_ast_is_call(ast, "explode");
}

typedef struct HiveQuery HiveQuery;

typedef enum HiveFromKind {
    HIVE_FROM_TABLE,   /* `table`, or a query that WITH has named. */
    HIVE_FROM_QUERY,   /* (`query`) */
    HIVE_FROM_JOIN,    /* `left` JOIN `right`, ON `expr` or USING `columns` or neither. */
    HIVE_FROM_LATERAL, /* `left` LATERAL VIEW `expr` `alias` AS `columns` */
} HiveFromKind;

typedef struct HiveFrom {
    HiveFromKind kind;
    Span span;
    HiveTableName table;
    const HiveQuery *query;
    HiveWord alias;
    HiveWords columns; /* Of a table or query: new names for its columns. */
    const struct HiveFrom *left, *right;
    const HiveAst *expr;
    bool keeps_left, keeps_right; /* In an outer join. LATERAL VIEW OUTER keeps the left. */
} HiveFrom;

typedef struct HiveSelectItem {
    const HiveAst *expr;
    HiveWords aliases; /* Two for explode of a map. */
} HiveSelectItem;

typedef struct HiveOrderKey {
    const HiveAst *expr;
    bool is_descending, has_nulls_first;
} HiveOrderKey;

typedef struct HiveWith {
    HiveWord name;
    HiveWords columns;
    const HiveQuery *query;
} HiveWith;

typedef enum HiveQueryKind {
    HIVE_QUERY_SELECT,
    HIVE_QUERY_VALUES, /* `rows`, all of one width. */
    HIVE_QUERY_UNION,  /* `parts`; just one, for a query in parentheses. */
} HiveQueryKind;

struct HiveQuery {
    HiveQueryKind kind;
    Span span;
    HiveWith *withs;
    size_t with_count;

    bool is_distinct;
    HiveSelectItem *items;
    size_t item_count;
    const HiveFrom *from; /* This and the next may be NULL. */
    const HiveAst *where, *having;
    HiveAsts group_keys;

    HiveAsts *rows;
    size_t row_count;
    const HiveQuery **parts;
    size_t part_count;

    HiveOrderKey *order_keys;
    size_t order_key_count;
    int64_t limit; /* Negative if there is none. */
    Span limit_span;
};

typedef struct HiveProperty {
    HiveWord key, value;
} HiveProperty;

typedef struct HiveProperties {
    HiveProperty *at;
    size_t count;
} HiveProperties;

/* ROW FORMAT and STORED. Each word is as it was written, or has no text. */
typedef struct HiveFormatClause {
    bool is_delimited;
    HiveWord field_end, escape, item_end, key_end, line_end, null_text;
    HiveWord serde, handler; /* After SERDE, and after STORED BY. */
    HiveProperties serde_properties;
    HiveWord stored_as; /* In lower case, such as "textfile". */
    HiveWord input_format, output_format;
} HiveFormatClause;

typedef struct HiveCreateTable {
    bool is_external;
    HiveTableName like;
    HiveColumns columns, partition_columns; /* No two have one name. */
    HiveWord comment, location;
    HiveFormatClause format;
    HiveProperties properties;
} HiveCreateTable;

/* One entry of PARTITION (...). */
typedef struct HivePartitionValue {
    HiveWord column;
    HiveWord value; /* The text of a string, number or date. It has none if it is dynamic. */
} HivePartitionValue;

typedef struct HivePartitionClause {
    HivePartitionValue *at;
    size_t count;
    Span span;
    HiveWord location; /* In ADD PARTITION. */
} HivePartitionClause;

typedef struct HiveInsert {
    Span span; /* From INSERT to the end of its target. */
    bool overwrites, if_not_exists;
    HiveTableName table;
    HivePartitionClause partition;
    HiveWords columns;
    HiveWord directory;      /* In place of `table`: INSERT OVERWRITE [LOCAL] DIRECTORY... */
    HiveFormatClause format; /* ...and how that is written. */
    const HiveQuery *query;
} HiveInsert;

typedef enum HiveStatementKind {
    HIVE_STATEMENT_EMPTY,
    HIVE_STATEMENT_QUERY,           /* `query` */
    HIVE_STATEMENT_INSERT,          /* `inserts`; several after one FROM. */
    HIVE_STATEMENT_CREATE_TABLE,    /* `table` as `create`, with AS `query` if that is set. */
    HIVE_STATEMENT_DROP_TABLE,      /* `table` */
    HIVE_STATEMENT_SHOW_TABLES,     /* IN `table.database` LIKE `text`; both are optional. */
    HIVE_STATEMENT_SHOW_PARTITIONS, /* `table` */
    HIVE_STATEMENT_SHOW_INDEXES,    /* ON `table` */
    HIVE_STATEMENT_ADD_PARTITIONS,  /* ALTER TABLE `table` ADD `partitions` */
    HIVE_STATEMENT_DROP_PARTITIONS, /* ALTER TABLE `table` DROP `partitions` */
    HIVE_STATEMENT_REPAIR_TABLE,    /* MSCK REPAIR TABLE `table`, and RECOVER PARTITIONS. */
    HIVE_STATEMENT_DESCRIBE,        /* `table` */
    HIVE_STATEMENT_CREATE_INDEX,    /* `name` ON `table` (`columns`) IN TABLE `index_table` */
    HIVE_STATEMENT_REBUILD_INDEX,   /* ALTER INDEX `name` ON `table` `partitions` REBUILD */
    HIVE_STATEMENT_DROP_INDEX,      /* `name` ON `table` */
    HIVE_STATEMENT_SET,             /* `name`=`text`, in their own case; either may be missing. */
    HIVE_STATEMENT_ADD_JAR,         /* `text` */
    HIVE_STATEMENT_USE,             /* `name` */
    HIVE_STATEMENT_QUIT,            /* And EXIT. */
    HIVE_STATEMENT_KIND_COUNT
} HiveStatementKind;

typedef struct HiveStatement {
    HiveStatementKind kind;
    Span span;
    bool is_explained; /* EXPLAIN is before a query, an INSERT, or CREATE TABLE AS. */
    bool is_optional;  /* IF EXISTS, or IF NOT EXISTS. */
    bool is_detailed;  /* DESCRIBE EXTENDED or FORMATTED. */
    HiveTableName table, index_table;
    HiveWord name, text;
    HiveWords columns;
    HivePartitionClause *partitions;
    size_t partition_count;
    HiveCreateTable create;
    const HiveQuery *query;
    HiveInsert *inserts;
    size_t insert_count;
} HiveStatement;
