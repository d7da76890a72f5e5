"""Code that a runtime or framework calls, although nothing in the repository names it."""

import re

from gate.syntax.definitions import Definition, decorator_name
from gate.syntax.languages import language_of

# Decorators that wrap or describe a definition. Any other one may register it somewhere.
_INERT = re.compile(
    r"staticmethod|classmethod|\w*property|setter|getter|deleter|wraps|\w*cache\w*|dataclass\w*|define|frozen"
    r"|total_ordering|(async)?contextmanager|final|overload|abstract\w+|runtime_checkable|unique|retry"
    r"|singledispatch\w*|\w+_required|requires?_\w+|csrf_exempt|atomic|[Dd]eprecated|no_grad|n?jit"
    r"|derive|inline|allow|expect|warn|deny|must_use|cfg|cfg_attr|doc\b.*|repr|serde|non_exhaustive|instrument"
    r"|SuppressWarnings|SafeVarargs|FunctionalInterface|Nullable|NonNull|Transactional|Data|Getter|Setter"
    r"|Builder|Injectable|[Oo]verride"
)
_APPLICATION = re.compile(
    r"(\w+\.)*(Flask|FastAPI|Starlette|Quart|Sanic|Celery|Typer|FastMCP|express|\w*_app)"
)
_LOADED_BY_CONVENTION = re.compile(
    r"(^|/)(migrations?|alembic|versions|seeds?|management/commands|templatetags|benches)/"
    r"|(^|/)(setup|noxfile|fabfile|settings|conf|admin|apps|gunicorn\.conf)\.py$"
    r"|(^|/)(pages|app|routes)/(.*/)?(\+?(page|layout|server)(\.server)?|route|loading|error|not-found)\.[jt]sx?$"
    r"|^(src/)?(pages/|middleware\.[jt]s$)|\.(config|stories|d)\.[cm]?[jt]sx?$|\.pyi$"
)
_SCRIPT_PATH = re.compile(
    r"(^|/)(__main__|__init__|main|app|server|cli|manage|wsgi|asgi|urls|tasks)\.\w+$"
    r"|^(src/)?index\.\w+$|(^|/)(bin|scripts|examples|tools)/"
)
_SCRIPT_TEXT = re.compile(r"\A#!|__name__\s*==\s*.__main__|require\.main\s*===?\s*module|\.listen\(")
_GO_INTERFACE_METHODS = re.compile(
    r"String|Error|Unwrap|Is|As|ServeHTTP|RoundTrip|Read|Write|Close|Len|Less|Swap|Push|Pop|Scan|Value"
    r"|(Un)?[mM]arshal\w+|TableName"
)
_PLAIN_BASES = frozenset(
    {"object", "ABC", "ABCMeta", "Generic", "Protocol", "NamedTuple", "Exception", "Error"}
)


def entry_point(definition: Definition) -> str | None:
    """Why it runs without being referred to, if it does."""
    name, language = definition.name, language_of(definition.path)
    if _LOADED_BY_CONVENTION.search(definition.path):
        return "its file is loaded by convention"
    if (name == "main" and language in ("go", "rust", "java")) or (name, language) == ("init", "go"):
        return "it is an entry point"
    if definition.parent is None and name in ("lambda_handler", "create_app", "urlpatterns", "__getattr__"):
        return "it is an entry point"
    if _APPLICATION.fullmatch(definition.made_by):
        return "it is the application"
    return None


def registering_decorator(definition: Definition) -> str | None:
    return next((mark for mark in definition.decorators if not _INERT.fullmatch(decorator_name(mark))), None)


def is_script(path: str, text: str) -> bool:
    """Its top-level code runs although nothing imports it."""
    return bool(_SCRIPT_PATH.search(path) or _LOADED_BY_CONVENTION.search(path) or _SCRIPT_TEXT.search(text))


def is_called_implicitly(method: Definition) -> bool:
    """Constructors, operators and declared overrides run whenever their class is used."""
    name = method.name
    if name in ("constructor", "toString", "toJSON", method.parent) or re.fullmatch(r"__\w+__", name):
        return True
    if language_of(method.path) == "go":
        return bool(_GO_INTERFACE_METHODS.fullmatch(name))
    return any(decorator_name(mark).lower() == "override" for mark in method.decorators)


def telling_bases(definition: Definition) -> list[str]:
    """The bases that could call a method of their subclass."""
    return [base for base in definition.bases if base not in _PLAIN_BASES]
