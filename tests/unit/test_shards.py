from gate.engine.shards import Shard, share_of


def test_shards_are_balanced_by_duration_and_cover_everything_once():
    seconds = {"slow": 9.0, "a": 3.0, "b": 3.0, "new": None}
    assert [share_of(Shard(n, 2), seconds) for n in (1, 2)] == [{"slow"}, {"a", "b", "new"}]


def test_there_may_be_more_shards_than_features():
    assert [share_of(Shard(n, 3), {"a": None}) for n in (1, 2, 3)] == [{"a"}, set(), set()]
