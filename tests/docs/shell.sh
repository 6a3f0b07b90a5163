python3 bench/tweets.py dump/twitter/tweets.bson
