from tests.support.interface import promises
from tests.support.project import ROOT


def test_every_command_flag_exit_code_and_key_of_the_release_is_still_there():
    released = (ROOT / "tests/released/e029a7c/interface.txt").read_text().splitlines()
    today = set(promises(ROOT / "schemas"))
    assert [line for line in released if line not in today] == []
