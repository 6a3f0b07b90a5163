printf '2024-03-01\tfeed\t7\n' >counts.tsv
printf 'ann\t/home\n' >visits.tsv
