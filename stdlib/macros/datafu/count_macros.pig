DEFINE count_all_non_distinct(rows) RETURNS total {
    $total = FOREACH (GROUP $rows ALL) GENERATE COUNT($rows);
}
DEFINE count_distinct_keys(rows, key) RETURNS total {
    keys = DISTINCT (FOREACH $rows GENERATE $key);
    $total = count_all_non_distinct(keys);
}
