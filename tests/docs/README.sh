# What scripts/demo leaves.
python3 bench/events.py build/demo/logs/events.bson --count 10000 --sources 3 --days 4
