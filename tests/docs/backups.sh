for collection in shop.orders shop.users logs.daily; do
    echo '{"city": "Oslo", "total": 9.5}' | mpig -e "STORE (LOAD '-' USING ExtendedJson()) INTO 'mongodb://host/$collection'"
done
mongodump --uri "$MPIG_MONGO" --archive=nightly.archive
mongodump --uri "$MPIG_MONGO" --gzip
