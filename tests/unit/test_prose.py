"""A command misread as prose is as bad as prose sent to a shell."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.project.prose import Line, read_line

COMMANDS_ANYWHERE = r"""
pytest
pytest tests/test_export.py::test_csv -q
pytest -k "export and not slow"
pytest -k works
pytest -m "not e2e"  # should be quick
pytest tests/test_größe.py
python3.12 -m unittest discover -s tests
python -c 'import app; assert app.f() is None, "the answer is wrong"'
uv run ruff check src tests
ruff check .
npm test
npm run reports
npm test -- --grep "shows the cart"
npx playwright test e2e/login.spec.ts
cd web && npm ci && npm test
(cd web; npm test)
CI=1 NODE_ENV=test yarn test
go test ./...
go test -run TestExport ./internal/...
cargo test --workspace export::
make check
make -C backend test
./scripts/smoke.sh
./gradlew :app:test --tests '*Export*'
.venv/bin/pytest -x
curl -fsS $APP_URL/health | jq -e '.ok == true'
test -f dist/app.js
! grep -rn TODO src
git diff --exit-code
docker compose run --rm web pytest
for f in a b; do test -s $f.txt || exit 1; done
if grep -q the README.md; then exit 0; else exit 1; fi
bundle exec rspec spec/export_spec.rb --fail-fast
"""
COMMANDS_WHERE_EXPECTED = r"""
true
false
exit 3
sleep 30
echo the work is done
echo it works > out.txt && grep -q works out.txt
echo 1 > 2
echo done; exit 1
printf 'a\n' | diff - expected.txt
grep -q the README.md
grep -c exists notes.txt
test $((1 + 1)) -eq 2
test "$(./greet)" = "Hello, world."
test a = a
[ -x bin/tool ]
[[ $(wc -l < out) -gt 3 ]]
make reports
make lint test docs all
just test
mix test
mytool
mytool check
mytool run
which node
my-tool verify --all
no-such-program --version
todo list --json
bin/rails test
scripts/check.py
tests/run.sh all
test $(wc -l < out) == 2
/usr/bin/env python check.py
$PYTHON -m pytest
"$HOME/bin/check" now
python greet.py José
python convert.py --from a --to b
python calc.py 2 + 3 | grep -qx 5
python cli.py add milk and list
pytest -k 导出
cp a b
diff a b
cat a b c
touch ran
kill -9 $$
timeout 5 ./server
set -e; ./a; ./b
source .env && ./check
x=$(./count); test $x -gt 3
diff <(sort a) <(sort b)
./server & sleep 1; curl localhost:8000
sort < in.txt > out.txt
npm install
coverage run -m pytest
uvicorn app:api
check --strict
Rscript tests/all.R
while ! test -f ready; do sleep 1; done
terraform validate
turbo run test
nix flake check
pytest reports
npm test -- renders
"""
NEVER_COMMANDS = r"""
Open the page and check that the list is sorted
User can log in
user can log in
visual inspection
code review
looks good
reboot device
screenshot attached
unit tests
tests pass
all tests pass
it works
works
verify the output
check that it doesn't crash
see README.md
open http://localhost:3000
make sure the button is blue
make the page load faster
go to the settings page
go to /settings and save
test the login form
test login with a wrong password
find the order in the list
sort by date
export to CSV
time to first byte is low
set the flag to true
if the user is logged out, show the form
for each order, a row appears
kill the server and restart it
rm the old files
npm test passes
npm test.
npm run build succeeds without warnings
npm test (all suites green)
npm test: export suites green
pytest -q passes
pytest tests/ exits 0
make check and make e2e pass on Linux
curl localhost/health returns 200
curl localhost/health -> 200
node cli.js init --target <repo>
grep -r secret src returns nothing
git log shows one commit
git status + a clean tree
python is installed
docker image builds and runs
uv sync instala todo sin errores
./setup.sh termina con OK
pytest passa sem erros
npm test läuft ohne Fehler
cargo test réussit
npm test 全部通过
npm run build проходит
点击按钮
GET /api/orders returns 200
POST /api/orders
/health responds with 200
package.json has a version
coverage > 80%
p95 < 200ms
response.status == 200
12 passed, 0 failed
1. Open the app
- click save
tests/test_export.py
tests/test_a.py tests/test_b.py
tests/e2e/
test_export_is_sorted
https://example.com/spec
TODO
TODO: add a command
tbd
n/a
none
export csv
set password
wait 5 seconds
regression tests
human check
reboot
(manual)
Run: Open the page
Run the tests
Run pytest and look at the output
`npm test` is green
Run: the whole suite
Run: npm test and verify that it is green
Run: `npm test` twice
Run: curl localhost → 200
"""


def table(text):
    return text.strip().splitlines()


def kind(text, expected=True):
    return read_line(text, command_expected=expected).kind


@pytest.mark.parametrize("text", table(COMMANDS_ANYWHERE))
def test_a_plain_command_is_one_under_any_key(text):
    assert read_line(text, command_expected=True) == Line("command", text)
    assert read_line(text, command_expected=False) == Line("command", text)


@pytest.mark.parametrize("text", table(COMMANDS_WHERE_EXPECTED))
def test_a_verification_gets_the_benefit_of_the_doubt(text):
    assert read_line(text, command_expected=True) == Line("command", text)


@pytest.mark.parametrize("text", table(NEVER_COMMANDS))
def test_prose_never_reaches_a_shell(text):
    assert kind(text, True) in ("prose", "ambiguous")
    assert kind(text, False) in ("prose", "ambiguous")


@pytest.mark.parametrize(
    "text",
    [
        *("npm test passes", "Run `pytest -q`", "mytool check everything twice", "tests/test_a.py"),
        *("pytest \0", "Pytest tests/test_a.py", "shop list all"),
    ],
)
def test_what_may_be_meant_as_a_command_is_called_ambiguous(text):
    assert kind(text) == "ambiguous"


@pytest.mark.parametrize(
    "text", ["npm install", "cd frontend", "npm run dev", "docker compose up -d", "git init"]
)
def test_a_preparation_among_the_steps_proves_nothing(text):
    assert kind(text, False) == "ambiguous"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Run: mytool is the best", ("command", "mytool is the best")),
        ("run:`make e2e`", ("command", "make e2e")),
        ("$ pytest -q", ("command", "pytest -q")),
        ("`pytest -q`", ("command", "pytest -q")),
        ("```sh\npytest -q\n```", ("command", "pytest -q")),
        ("grep\xa0-q 'a\xa0b' f\r\npytest", ("command", "grep -q 'a\xa0b' f\npytest")),
        ("manual", ("manual", "")),
        ("Manual: print it and look", ("manual", "print it and look")),
        ("MANUAL - ask a user", ("manual", "ask a user")),
    ],
)
def test_prefixes_and_quoting(text, line):
    assert read_line(text, command_expected=False) == line


@pytest.mark.parametrize(
    "script",
    [
        "python - <<'END'\nprint('the end is near.')\nEND",
        "pytest \\\n  tests/test_a.py",
        "# The server must be up.\ncurl -f localhost\npytest",
    ],
)
def test_a_script_of_several_lines(script):
    assert kind(script) == "command"


@given(
    st.text("ab `'\"\\#$(){};|&\n<=.:-", max_size=12), st.sampled_from(["", "Run: ", "make "]), st.booleans()
)
def test_any_text_gets_an_answer_and_no_command_is_empty(text, prefix, expected):
    line = read_line(prefix + text, command_expected=expected)
    assert line.kind != "command" or line.text.strip()
