echo '{"name": "Ann", "at": {"town": "Oslo"}, "pets": [{"kind": "pig"}], "tags": {"a": 1}}' >people.json
echo '{"id": 7, "user": {"name": "Ann"}}' >tweets.json
