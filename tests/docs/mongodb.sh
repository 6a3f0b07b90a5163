echo '{"city": "Oslo", "total": 9.5, "at": {"$date": "2024-03-02T00:00:00Z"}}' >orders.json
mpig -e "STORE (LOAD 'orders.json' USING ExtendedJson()) INTO 'mongodb://host/shop.orders'"
