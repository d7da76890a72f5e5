import pytest

from gate.guards.progress import mentions
from gate.project.feature import Contract, Feature


@pytest.mark.parametrize(
    ("id", "text", "mentioned"),
    [
        ("F1", "Finished f1.", True),
        ("F1", "_F1_, F2", True),
        ("F1", "F0-F1", True),
        ("F1", "F10, XF1, F1.2, F1a", False),
        ("12", "2026-12-25", False),
        ("auth", "auth-reset is done", False),
        ("auth", "auth-reset and auth are done", True),
        ("F1", "Done: a customer can\nexport orders", True),
    ],
)
def test_a_feature_is_mentioned_by_its_whole_id_or_its_behaviour(id, text, mentioned):
    feature = Feature(id, Contract("A customer can export orders"))
    assert mentions(text, feature, [id, "auth-reset"]) is mentioned
