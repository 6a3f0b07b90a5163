-- Copies the orders of a dump into a server, and makes two more collections from what is nested in
-- them. No schema is declared, and every value keeps its BSON type.
--
--   mpig -p DUMP=FOLDER --mongo mongodb://user:password@host examples/reshape_orders.pig
--
-- An order looks like this, and may have any other fields:
--   {_id: ..., placed: ..., buyer: {email: ..., address: {city: ...}}, items: [{sku: ..., count: ...}]}

SET mpig.mongo.write replace; -- So that it can be run again.

orders = LOAD '$DUMP/shop/orders.bson';
STORE orders INTO 'mongodb://localhost/shop.orders';

-- A document for each item, with the item's own fields at the top.
lines = FOREACH orders GENERATE id AS order_id, placed, FLATTEN(items) AS item:map[];
STORE lines INTO 'mongodb://localhost/shop.order_lines' USING MongoStorage('{sku: 1}');

-- A document for each buyer, with an array of their orders.
bought = FOREACH orders GENERATE buyer#'email' AS email, id AS order_id, buyer#'address'#'city' AS city;
buyers = FOREACH (GROUP bought BY email) GENERATE group AS email, bought.(order_id, city) AS orders;
STORE buyers INTO 'mongodb://localhost/shop.buyers';
