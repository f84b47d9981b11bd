import random

import pytest

from bot.github.etags import EtagCache


def test_the_etag_cache_is_bounded_in_bytes():
    etags = EtagCache(capacity=1000)
    for url, size in (("old", 500), ("new", 500), ("huge", 5000)):
        etags[url] = ("tag", None, random.Random(0).randbytes(size).hex(), None)
    assert etags["new"][0] == "tag"
    for url in ("old", "huge"):
        with pytest.raises(KeyError):
            etags[url]


def test_installations_share_the_etag_caches_room_but_no_answer():
    etags = EtagCache(capacity=1000)
    first, second = etags.of(1), etags.of(2)
    first["url"] = entry = ("tag", None, random.Random(0).randbytes(500).hex(), None)
    with pytest.raises(KeyError):
        second["url"]
    second["url"] = entry
    with pytest.raises(KeyError):
        first["url"]
