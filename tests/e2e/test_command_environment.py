"""The variables that commands get."""

from tests.support.project import feature


def test_commands_get_ci_and_the_variables_of_the_settings(project):
    seen = "test \"$CI/$VERSION/$DEBUG/$PRICE/${GONE-unset}\" = 'true/1.10/True/$5/unset'"
    project.commit(
        {
            "gate.yaml": "env: {VERSION: 1.10, DEBUG: True, PRICE: $5, GONE: null}\nsetup: test $VERSION = 1.10",
            "feature_list.json": [feature(verification=seen)],
        }
    )
    project.gate("done", "F1", env={"GONE": "here", "VERSION": "2"})
    project.gate("exec", "--", "bash", "-c", seen)
    project.write({"gate.yaml": "env: {CI: null}"})
    project.gate("exec", "--", "bash", "-c", 'test -z "$CI"', env={"CI": "1"})
    project.write({"gate.yaml": "env:\n  A=B: 1"})
    assert "gate.yaml:2: env: 'A=B' cannot be set" in project.gate("status", code=2).text


def test_a_gate_inside_a_run_is_strict_only_where_the_outer_one_is_in_ci(project):
    asks = ["exec", "--", "python", "-c", "from gate.engine.environment import in_ci; print(in_ci())"]
    assert project.gate(*asks).stdout == "False\n"
    assert project.gate(*asks, env={"CI": "true"}).stdout == "True\n"
