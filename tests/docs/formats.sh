printf '%s\t%s\t%s\n' fig 3 Oslo plum 8 Rome >sales.tsv
mpig -e "STORE (LOAD 'sales.tsv' AS (name:chararray, age:int)) INTO 'people' USING AvroStorage()"
printf '2024-03-01\tfeed\t7\n' >totals.tsv
echo '10.0.0.1 - ann [01/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 503 12 "-" "curl"' >access.log
printf '%s\n' 'name     n   g     note' 'fig       12 A     ripe' >stock.txt
