"""Collections of numbered documents, which show whether a read lost or repeated any."""

from mongo_support import into, load

LARGE = 70_000


def fill(collection, count):
    collection.insert_many({"_id": i, "n": i} for i in range(count))


def numbers(run):
    return sorted(int(row.strip("()")) for row in run.succeeds().rows)


def dump_numbers(collection):
    return f"a = {load(collection.full_name, 'n:int')}; DUMP a;"


def copy_numbers(collection, db):
    return f"a = {load(collection.full_name, 'n:int')}; STORE a {into(db.name + '.out')};"
