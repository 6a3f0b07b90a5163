DEFINE sample_by_keys(rows, wanted, row_key, wanted_key) RETURNS sampled {
    keyed = FOREACH $rows GENERATE $row_key AS key_of_row, TOTUPLE(*) AS original;
    keys = DISTINCT (FOREACH $wanted GENERATE $wanted_key);
    sorted = ORDER (JOIN keyed BY $0, keys BY $0) BY $0;
    $sampled = FOREACH sorted GENERATE FLATTEN($1);
}
