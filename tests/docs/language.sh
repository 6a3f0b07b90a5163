printf '%s\t%s\t%s\n' ann /home 12 ann /shop 40 bo /home 3 >visits.tsv
