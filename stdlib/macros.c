/* DataFu's macros, with its names for the files, the macros and the fields that they give. */
#include "stdlib/macros.h"

#include "base/memory.h"

#include <string.h>

static const char *const files[][2] = {
    {"datafu/count_macros.pig", "DEFINE count_all_non_distinct(rows) RETURNS total {\n"
                                "    $total = FOREACH (GROUP $rows ALL) GENERATE COUNT($rows);\n"
                                "}\n"
                                "DEFINE count_distinct_keys(rows, key) RETURNS total {\n"
                                "    keys = DISTINCT (FOREACH $rows GENERATE $key);\n"
                                "    $total = count_all_non_distinct(keys);\n"
                                "}\n"},

    {"datafu/dedup.pig",
     "DEFINE dedup(rows, key, version) RETURNS latest {\n"
     "    versions = FOREACH $rows GENERATE $version AS version_of_row, *;\n"
     "    best = FOREACH (GROUP versions BY $key)\n"
     "        GENERATE "
     "FLATTEN(datafu.org.apache.pig.piggybank.evaluation.ExtremalTupleByNthField(versions));\n"
     "    $latest = FOREACH best GENERATE $1 ..;\n"
     "}\n"},

    {"datafu/diff_macros.pig",
     "DEFINE diff_macro(before, after, key, ignored) RETURNS changes {\n"
     "    old = FOREACH $before GENERATE $key, TOTUPLE(*) AS original;\n"
     "    new = FOREACH $after GENERATE $key, TOTUPLE(*) AS original;\n"
     "    pairs = FOREACH (JOIN old BY $key FULL, new BY $key) GENERATE\n"
     "        datafu.pig.util.TupleDiff(old::original, new::original, '$ignored') AS tupleDiff,\n"
     "        old::original, new::original;\n"
     "    $changes = FILTER pairs BY $0 IS NOT NULL;\n"
     "}\n"},

    {"datafu/left_outer_join.pig",
     "DEFINE left_outer_join(a, a_key, b, b_key, c, c_key) RETURNS matches {\n"
     "    $matches = FOREACH (COGROUP $a BY $a_key, $b BY $b_key, $c BY $c_key) GENERATE\n"
     "        FLATTEN($1), FLATTEN(datafu.pig.bags.EmptyBagToNullFields($2)),\n"
     "        FLATTEN(datafu.pig.bags.EmptyBagToNullFields($3));\n"
     "}\n"},

    {"datafu/sample_by_keys.pig",
     "DEFINE sample_by_keys(rows, wanted, row_key, wanted_key) RETURNS sampled {\n"
     "    keyed = FOREACH $rows GENERATE $row_key AS key_of_row, TOTUPLE(*) AS original;\n"
     "    keys = DISTINCT (FOREACH $wanted GENERATE $wanted_key);\n"
     "    sorted = ORDER (JOIN keyed BY $0, keys BY $0) BY $0;\n"
     "    $sampled = FOREACH sorted GENERATE FLATTEN($1);\n"
     "}\n"},

    {"datafu/tf_idf.pig",
     "DEFINE DataFu_NlpTFIDF(texts, most) RETURNS weighted {\n"
     "    ids = DISTINCT (FOREACH $texts GENERATE id);\n"
     "    corpus = FOREACH (GROUP ids ALL) GENERATE (float)COUNT($1) AS size;\n"
     "    words = FOREACH $texts GENERATE id,\n"
     "        FLATTEN(datafu.pig.text.opennlp.TokenizeSimple(text)) AS token;\n"
     "    counts = FOREACH (GROUP words BY (id, token))\n"
     "        GENERATE group.id AS id, group.token AS token, COUNT($1) AS n;\n"
     "    by_text = FOREACH (GROUP counts BY id)\n"
     "        GENERATE FLATTEN($1) AS (id, token, n), MAX($1.n) AS highest;\n"
     "    by_word = FOREACH (GROUP by_text BY token)\n"
     "        GENERATE FLATTEN($1) AS (id, token, n, highest), COUNT($1) AS spread;\n"
     "    scores = FOREACH by_word GENERATE id, token,\n"
     "        (0.5F + 0.5F * n / highest) * LOG(corpus.size / spread) AS weight;\n"
     "    $weighted = FOREACH (GROUP scores BY id) {\n"
     "        sorted = ORDER $1 BY weight DESC;\n"
     "        best = LIMIT sorted $most;\n"
     "        GENERATE group AS id, best.(token, weight) AS features;\n"
     "    }\n"
     "}\n"},
};

const char *library_macros(const char *path) {
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(path, files[i][0]) == 0)
            return files[i][1];
    return NULL;
}
