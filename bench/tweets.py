"""Generates documents in the shape of Twitter's old API, of about 2.5 KB and 120 paths, as a mongodump file."""

from __future__ import annotations

import argparse
import random
import struct
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import bson

Document = dict[str, Any]

START = datetime(2012, 2, 6, tzinfo=timezone.utc)
SECONDS = 7 * 86_400
WORDS = """the a my your this today tonight really never always just going need love hate want think work home school
    train rain sun music game film book friend family dinner lunch weekend monday again finally tired happy new old
    great awful café mañana 東京 with without before after and but so very""".split()  # noqa: SIM905
COFFEES = ["coffee", "coffee", "Coffee", "COFFEE", "#coffee"]
LANGUAGES = ["en"] * 6 + ["es", "es", "ja", "pt", "fr", "nl"]
CLIENTS = ["web", *(f'<a href="http://example.com/{name}" rel="nofollow">{name}</a>' for name in WORDS[15:25])]
ZONES = [
    ("Pacific Time (US & Canada)", -28_800),
    ("Central Time (US & Canada)", -21_600),
    ("Eastern Time (US & Canada)", -18_000),
    ("Brasilia", -10_800),
    ("London", 0),
    ("Amsterdam", 3_600),
    ("Mumbai", 19_800),
    ("Tokyo", 32_400),
]
COLOURS = ["C0DEED", "333333", "0084B4", "DDEEF6", "FFFFFF", "1A1B1F"]


def twitter_time(time: datetime) -> str:
    return time.strftime("%a %b %d %H:%M:%S +0000 %Y")


def phrase(rng: random.Random, least: int, most: int) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randint(least, most)))


def new_user(rng: random.Random, serial: int) -> Document:
    number, name = 10_000_000 + serial * 37, f"{rng.choice(WORDS[:35])}_{serial}"
    zone, offset = rng.choice(ZONES) if rng.random() < 0.8 else (None, None)
    image = f"images.example.com/profile_images/{rng.getrandbits(30)}/{name}_normal.jpg"
    background = f"images.example.com/images/themes/theme{rng.randint(1, 19)}/bg.png"
    flags = ["protected", "geo_enabled", "verified", "contributors_enabled", "is_translator", "default_profile"]
    flags += [
        "default_profile_image",
        "profile_background_tile",
        "profile_use_background_image",
        "show_all_inline_media",
    ]
    home = f"http://example.org/{name}" if rng.random() < 0.6 else None
    counts = ["followers", "friends", "listed", "favourites", "statuses"]
    coloured = ["background", "link", "sidebar_border", "sidebar_fill", "text"]
    return {
        "id": number,
        "id_str": str(number),
        "name": phrase(rng, 2, 2).title(),
        "screen_name": name,
        "location": rng.choice([zone, "", phrase(rng, 1, 2)]),
        "description": phrase(rng, 20, 60),
        "url": home,
        "entities": {"url": {"urls": [{"url": home, "expanded_url": home, "indices": [0, 22]}] if home else []}},
        "created_at": twitter_time(START - timedelta(seconds=rng.randrange(150_000_000))),
        "utc_offset": offset,
        "time_zone": zone,
        "lang": rng.choice(LANGUAGES),
        **{f"{count}_count": int(rng.lognormvariate(4.5, 1.5)) for count in counts},
        **{flag: rng.random() < 0.2 for flag in flags},
        **{f"profile_{part}_color": rng.choice(COLOURS) for part in coloured},
        "profile_banner_url": f"https://images.example.com/profile_banners/{number}/{rng.getrandbits(30)}",
        "profile_image_url": f"http://{image}",
        "profile_image_url_https": f"https://{image}",
        "profile_background_image_url": f"http://{background}",
        "profile_background_image_url_https": f"https://{background}",
        **dict.fromkeys(["following", "follow_request_sent", "notifications"]),
    }


def new_entities(rng: random.Random, users: list[Document]) -> Document:
    def indices() -> list[int]:
        start = rng.randrange(120)
        return [start, start + rng.randint(4, 20)]

    def link() -> Document:
        code = f"{rng.getrandbits(40):x}"
        return {
            "url": f"http://example.net/{code}",
            "expanded_url": f"http://example.org/stories/{code}",
            "display_url": f"example.org/stories/{code[:4]}…",
            "indices": indices(),
        }

    def mention(user: Document) -> Document:
        return {**{key: user[key] for key in ("screen_name", "name", "id", "id_str")}, "indices": indices()}

    entities: Document = {
        "hashtags": [{"text": rng.choice(WORDS), "indices": indices()} for _ in range(rng.choice([0, 0, 1, 2]))],
        "urls": [link() for _ in range(rng.choice([0, 0, 1]))],
        "user_mentions": [mention(user) for user in rng.choices(users, k=rng.choice([0, 1, 1, 2]))],
    }
    if rng.random() < 0.05:
        size = {"w": rng.choice([340, 600, 1024]), "h": rng.randint(200, 800), "resize": "fit"}
        entities["media"] = [{**link(), "type": "photo", "size": size}]
    return entities


def new_place(rng: random.Random) -> Document:
    name, country = rng.choice([("Oslo", "Norway"), ("Lyon", "France"), ("Austin", "United States")])
    west, south = rng.randint(-100, 20) + 0.5, rng.randint(25, 60) + 0.25
    corners = [[west, south], [west + 1, south], [west + 1, south + 1], [west, south + 1]]
    return {
        "name": name,
        "full_name": f"{name}, {country}",
        "country": country,
        "place_type": "city",
        "bounding_box": {"type": "Polygon", "coordinates": [corners]},
    }


def new_tweet(rng: random.Random, serial: int, time: datetime, users: list[Document]) -> Document:
    user = rng.choice(users)
    hour = (time + timedelta(seconds=user["utc_offset"] or 0)).hour
    words = phrase(rng, 6, 24).split()
    if rng.random() < (0.2 if 6 <= hour < 11 else 0.04):
        words.insert(rng.randrange(len(words)), rng.choice(COFFEES))
    number = 166_000_000_000_000_000 + serial * 4099
    answered = rng.choice(users) if rng.random() < 0.3 else {}
    is_located = rng.random() < 0.03
    point = [round(rng.uniform(-60, 70), 5), round(rng.uniform(-180, 180), 5)]
    return {
        "_id": bson.ObjectId(struct.pack(">IQ", int(time.timestamp()), serial)),
        "id": number,
        "id_str": str(number),
        "created_at": twitter_time(time),
        "text": " ".join(words),
        "lang": user["lang"],
        "metadata": {"result_type": "recent", "iso_language_code": user["lang"]},
        "source": rng.choice(CLIENTS),
        "truncated": rng.random() < 0.01,
        "in_reply_to_status_id": number - rng.getrandbits(30) if answered else None,
        "in_reply_to_user_id": answered.get("id"),
        "in_reply_to_user_id_str": answered.get("id_str"),
        "in_reply_to_screen_name": answered.get("screen_name"),
        "user": user,
        "geo": {"type": "Point", "coordinates": point} if is_located else None,
        "coordinates": {"type": "Point", "coordinates": point[::-1]} if is_located else None,
        "place": new_place(rng) if is_located else None,
        "contributors": None,
        "retweet_count": "100+" if rng.random() < 0.02 else int(rng.expovariate(0.5)),  # As the API gave it.
        "entities": new_entities(rng, users),
        "favorited": False,
        "retweeted": False,
        **({"possibly_sensitive": rng.random() < 0.1} if rng.random() < 0.15 else {}),
    }


def documents(count: int, seed: int = 1) -> Iterator[Document]:
    """A week of tweets in the order of their times, by a third as many users. Coffee comes up most in the morning."""
    rng = random.Random(seed)
    users = [new_user(rng, serial) for serial in range(count // 3 + 1)]
    for serial in range(count):
        yield new_tweet(rng, serial, START + timedelta(seconds=serial * SECONDS // count), users)


def write_dump(path: Path, count: int, seed: int = 1) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(map(bson.encode, documents(count, seed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the .bson file to write")
    parser.add_argument("--count", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    write_dump(options.path, options.count, options.seed)


if __name__ == "__main__":
    main()
