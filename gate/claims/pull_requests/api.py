"""Reading the REST API of GitHub or GitLab, and what either may answer about a pull request."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    import httpx

_TIMEOUT = 30
_MOST_PAGES = 100


class ApprovingReview(NamedTuple):
    reviewer: str
    commit: str | None
    """The pull request's last commit when it was given, if that can be told."""
    objection: str | None = None
    """Why it does not count."""


class Forge(Protocol):
    """GitHub or GitLab. Each method may raise ApiError."""

    def reviews(self) -> list[ApprovingReview]:
        """Those that still stand, oldest first. Empty where the job is for no pull request."""

    def tested_commit(self, head: str, parents: list[str]) -> str:
        """The pull request's own commit, where HEAD is the forge's trial merge of it. Otherwise HEAD."""

    def merged_as(self, commit: str, branch: str) -> str | None:
        """The name of the pull request whose merge left the branch at this commit."""


class ApiError(Exception):
    """Its text never holds the token, or anything that the server said."""


class Api:
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url, self._headers = url.rstrip("/"), headers

    def get(self, path: str, *, if_missing: Any = None) -> Any:
        response = self._request(path, {})
        return if_missing if response.status_code == 404 and if_missing is not None else _body(response, path)

    def pages(self, path: str, *, may_be_missing: bool = False) -> Iterator[Any]:
        """Pages are asked for by number, so that no answer can send the token to another address."""
        for page in range(1, _MOST_PAGES + 1):
            response = self._request(path, {"per_page": 100, "page": page})
            if response.status_code == 404 and may_be_missing and page == 1:
                return
            rows = _body(response, path)
            if not isinstance(rows, list):
                raise ApiError(f"{path} gave no list")
            yield from rows
            if "next" not in response.links and not response.headers.get("x-next-page"):
                return
        raise ApiError(f"{path} has more than {_MOST_PAGES} pages")

    def _request(self, path: str, query: Mapping[str, int]) -> "httpx.Response":
        import httpx

        try:
            # A proxy would read the token of a request that is not encrypted.
            with httpx.Client(timeout=_TIMEOUT, trust_env=self._url.startswith("https:")) as client:
                return client.get(self._url + path, params=query, headers=self._headers)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise ApiError(f"{path} could not be asked ({type(error).__name__})") from None


def _body(response: "httpx.Response", path: str) -> Any:
    if response.status_code != 200:
        raise ApiError(f"{path} answered HTTP {response.status_code}")
    try:
        return response.json()
    except ValueError:
        raise ApiError(f"{path} gave no JSON") from None
