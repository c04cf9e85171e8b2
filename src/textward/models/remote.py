"""A black box behind an HTTP endpoint that speaks Hugging Face's text-classification format."""

import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from textward.errors import TextwardError, first_line
from textward.models.function import FunctionClassifier
from textward.settings import Count, Natural, Positive
from textward.storage import digest

_LONGEST_WAIT = 300  # seconds
_ALL_CLASSES = 1000
_PROBE = "What was that about?"


@dataclass(frozen=True)
class Http:
    """How to call an endpoint.

    Args:
        timeout: seconds to wait for a connection, and then for each part of a reply.
        retries: how often to try again after a time-out, a lost connection, or status 408, 429 or 5xx.
        token_env: the environment variable that holds a bearer token.
        parameters: sent with every request, such as `{truncation: true}`.
    """

    batch_size: Count = 32
    timeout: Positive = 30.0
    retries: Natural = 5
    token_env: str = "TEXTWARD_API_TOKEN"
    parameters: dict[str, Any] | None = None


class _Retry(Retry):
    def get_retry_after(self, response: Any) -> float | None:
        seconds = super().get_retry_after(response)
        if seconds is not None and seconds > _LONGEST_WAIT:
            raise TextwardError(f"The endpoint asks for a wait of {seconds:.0f} s. The same command resumes later.")
        return seconds


class RemoteClassifier(FunctionClassifier):
    """Its classes are those that the endpoint names, in natural order."""

    def __init__(self, url: str, http: Http) -> None:
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            raise TextwardError(
                f"The URL is stored in results, so it may hold no password or query. Put a token in {http.token_env}."
            )
        self.url, self.http, self._token = url, http, os.environ.get(http.token_env, "").strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            raise TextwardError(f"{http.token_env} holds spaces or other characters that no token has.")
        if self._token and parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise TextwardError(f"{url} would carry the token unencrypted. Use https, or unset {http.token_env}.")
        self._session = requests.Session()
        statuses = (408, 429, 500, 502, 503, 504)
        retry = _Retry(
            http.retries, allowed_methods=None, status_forcelist=statuses, backoff_factor=0.5, raise_on_status=False
        )
        self._session.mount(url.partition(":")[0] + "://", HTTPAdapter(max_retries=retry))
        [self._probed] = self._post([_PROBE], _ALL_CLASSES)
        labels = sorted(self._probed, key=lambda label: re.sub(r"\d+", lambda digits: digits[0].zfill(9), label))
        if len(labels) < 2:
            raise TextwardError(f"{url} scores only its top class. It must honour top_k and score them all.")
        super().__init__(self._probabilities, labels, http.batch_size)

    def fingerprint(self) -> str:
        """The URL, and its answer to one text, which tells when another model has taken its place."""
        answer = {label: round(score, 2) for label, score in self._probed.items()}
        return digest([self.url, self.http.parameters, answer])

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _error(self, problem: str, detail: str, mend: str) -> TextwardError:
        detail = detail.replace(self._token, "[token]") if self._token else detail  # servers echo bad tokens
        return TextwardError(f"{self.url} {problem} ({' '.join(detail.split())[:200]}). {mend}")

    def _post(self, texts: list[str], top_k: int) -> list[dict[str, float]]:
        inputs = texts[0] if self.http.batch_size == 1 else texts  # some servers take only a single string
        body: dict[str, Any] = {"inputs": inputs, "parameters": {"top_k": top_k, **(self.http.parameters or {})}}
        try:
            reply = self._session.post(
                self.url, json=body, auth=self._authorise, timeout=self.http.timeout, allow_redirects=False
            )
        except requests.RequestException as error:
            cause = first_line(getattr(error.args[0], "reason", error))
            raise self._error(
                "did not answer", cause, "Check the URL, or raise http.timeout or http.retries."
            ) from None
        if reply.status_code != 200:
            refused = reply.status_code in (401, 403)
            mend = f"Put a valid token in {self.http.token_env}." if refused else "The same command resumes."
            raise self._error(f"answered with status {reply.status_code}", reply.text, mend)
        try:
            rows = reply.json()
            rows = [rows] if len(texts) == 1 and isinstance(rows[0], dict) else rows
            return [{str(one["label"]): float(one["score"]) for one in row} for _, row in zip(texts, rows, strict=True)]
        except (ValueError, TypeError, LookupError):
            mend = 'For each text it must return a list of {"label": ..., "score": ...}.'
            raise self._error("answered in another format", reply.text, mend) from None

    def _probabilities(self, texts: list[str]) -> list[list[float]]:
        rows = self._post(texts, len(self.labels))
        if any(row.keys() != set(self.labels) for row in rows):
            raise TextwardError(f"{self.url} must score each of {', '.join(self.labels)} for every text.")
        return [[row[label] for label in self.labels] for row in rows]
