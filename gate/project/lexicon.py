"""The words by which a command is told from a sentence."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TOOLS = _words("""
    alembic awk bash bats bazel behave biome bun bunx cargo cd cmake cmp composer ctest curl cypress dart deno
    django-admin docker docker-compose dotnet eslint flake8 flutter gate gcc git golangci-lint gradle grep hatch
    hurl java jest jq mocha mvn mypy newman node nox npm npx pdm perl php phpunit pip pipenv pipx playwright pnpm
    poetry prettier psql py.test pylint pyright pytest python rake redis-cli rg R Rscript rspec ruby ruff sed sh
    shellcheck sqlite3 tox ts-node tsc tsx uv uvx vitest wget xargs xcodebuild yarn zig zsh
""")
RARER_TOOLS = _words("""
    ansible-playbook black buf busted cabal dbt dune forge ginkgo helm invoke k6 kubectl lein meson mise mkdocs
    ninja nix nx pixi pre-commit prove rails rebar3 robot rye sbt stack terraform tofu turbo
""")
"""Believed only where a command is expected."""

ALSO_WORDS = _words("""
    bundle cat command coverage cp diff echo env eval exec exit export false find go head just kill ls make mix
    mkdir mv pgrep printf read rm set sleep sort source stat swift tail task tee test time timeout touch trap true
    unset wait wc which
""")
"""Programs that a sentence may also begin with."""

IDLE_VERBS = _words("export find read set sort unset wait")
"""With only plain words after them they check nothing, and `export csv` even exits 0."""

TAKES_TEXT = _words("echo printf grep rg sed awk test [ [[")
TAKES_A_NAME = _words("-- -k -m -t -g -e -c -s -p -run --grep --filter --name --test run make just task cd")
"""What follows one of these is a name, whatever else it could mean."""

SENTENCE_WORDS = _words("""
    the should must shall is are was were does doesn't passes succeeds fails returns responds shows works
    displays validates exists contains includes prints outputs exits reports runs completes appears produces
    creates starts generates compiles loads renders finds matches stays successfully correctly cleanly without
    sure termina pasa pasan devuelve muestra imprime genera instala funciona errores debe passa retorna erros
    deve réussit affiche retourne erreur doit läuft erfolgreich fehler zeigt ohne muss
""")
"""One of these makes a sentence. Lists are written in many languages; other scripts show by themselves."""

NEEDS_AN_OBJECT = _words(
    "contains creates displays finds generates includes outputs prints reports returns shows"
)
"""No sentence ends with one, so there it is a name: `pytest reports`."""

LINKING_WORDS = _words("""
    a an and or to by with that when then from into of for in on it no not all can has have pass green each every
    after before still
    el la los las con sin en al del que y para por com sem os não le les avec sans et dans und der die das mit
""")
"""These turn up in commands too, so it takes more than one."""

PROSE_OPENERS = _words("""
    a an the all no each every it user users when given check verify ensure confirm see open visit click
    navigate review inspect look try use run start manual manually visual visually unit integration e2e smoke
    code browser tests testing covered tested verified done pending passed passing ok yes unknown automated
    human qa load regression screenshot same okay reboot shutdown logout
""")
"""In lower case they still begin a sentence, unless shell syntax follows."""


def is_tool(program: str) -> bool:
    """No sentence begins with it, unless the sentence is about that command."""
    if program.startswith(("./", "../", ".venv/", "node_modules/.bin/")):
        return True
    return program in TOOLS or program.rstrip("0123456789.") in TOOLS
