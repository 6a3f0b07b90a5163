DEFINE dedup(rows, key, version) RETURNS latest {
    versions = FOREACH $rows GENERATE $version AS version_of_row, *;
    best = FOREACH (GROUP versions BY $key)
        GENERATE FLATTEN(datafu.org.apache.pig.piggybank.evaluation.ExtremalTupleByNthField(versions));
    $latest = FOREACH best GENERATE $1 ..;
}
