DEFINE left_outer_join(a, a_key, b, b_key, c, c_key) RETURNS matches {
    $matches = FOREACH (COGROUP $a BY $a_key, $b BY $b_key, $c BY $c_key) GENERATE
        FLATTEN($1), FLATTEN(datafu.pig.bags.EmptyBagToNullFields($2)),
        FLATTEN(datafu.pig.bags.EmptyBagToNullFields($3));
}
