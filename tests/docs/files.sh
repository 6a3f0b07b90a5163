printf 'Sold,Unit Price\n2024-01-31,2.50\n' >'Sales 2024.csv'
mkdir exports
printf 'Caf\xe9;Sold\nTh\xe9;01/02/2024\n' >exports/a.csv
