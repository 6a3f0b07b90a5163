DEFINE DataFu_NlpTFIDF(texts, most) RETURNS weighted {
    ids = DISTINCT (FOREACH $texts GENERATE id);
    corpus = FOREACH (GROUP ids ALL) GENERATE (float)COUNT($1) AS size;
    words = FOREACH $texts GENERATE id,
        FLATTEN(datafu.pig.text.opennlp.TokenizeSimple(text)) AS token;
    counts = FOREACH (GROUP words BY (id, token))
        GENERATE group.id AS id, group.token AS token, COUNT($1) AS n;
    by_text = FOREACH (GROUP counts BY id)
        GENERATE FLATTEN($1) AS (id, token, n), MAX($1.n) AS highest;
    by_word = FOREACH (GROUP by_text BY token)
        GENERATE FLATTEN($1) AS (id, token, n, highest), COUNT($1) AS spread;
    scores = FOREACH by_word GENERATE id, token,
        (0.5F + 0.5F * n / highest) * LOG(corpus.size / spread) AS weight;
    $weighted = FOREACH (GROUP scores BY id) {
        sorted = ORDER $1 BY weight DESC;
        best = LIMIT sorted $most;
        GENERATE group AS id, best.(token, weight) AS features;
    }
}
