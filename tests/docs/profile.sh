python3 bench/tweets.py dump/twitter/tweets.bson --count 20
python3 - >orders.json <<'END'
import json, random
rng = random.Random(1)
for _ in range(1000):
    total = rng.choices([10, 20, 40, 5, 25, 99], [6, 3, 3, 2, 2, 1])[0] if rng.random() < 0.97 else "n/a"
    items = [{"sku": rng.choice(["kiwi", "fig"])} for _ in range(rng.randrange(4))]
    order = {"city": rng.choices(["Oslo", "Rome", "Lyon"], [3, 2, 1])[0], "total": total, "items": items}
    order["votes"] = {str(rng.randrange(1000, 1400)): rng.random() < 0.8}
    print(json.dumps(order | ({"gift": True} if rng.random() < 0.3 else {})))
END
gzip <orders.json >export.json.gz
