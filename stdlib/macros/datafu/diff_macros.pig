DEFINE diff_macro(before, after, key, ignored) RETURNS changes {
    old = FOREACH $before GENERATE $key, TOTUPLE(*) AS original;
    new = FOREACH $after GENERATE $key, TOTUPLE(*) AS original;
    pairs = FOREACH (JOIN old BY $key FULL, new BY $key) GENERATE
        datafu.pig.util.TupleDiff(old::original, new::original, '$ignored') AS tupleDiff,
        old::original, new::original;
    $changes = FILTER pairs BY $0 IS NOT NULL;
}
