"""A black box behind an HTTP endpoint that speaks Hugging Face's text-classification format."""

import os
import re
import sys
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from textward.errors import TextwardError, first_line
from textward.models.function import FunctionClassifier
from textward.settings import Count, Natural, Positive
from textward.storage import Json, digest

_LONGEST_WAIT = 300  # seconds
_ALL_CLASSES = 1000
_PROBES = ["What was that about?", "It was good.", "It was bad."]
_WAKING = 503  # as an endpoint that has scaled to zero answers while it starts
_PASSING = (408, 429, 500, 502, 504)
_POLL_SECONDS = 5


class _Refused(TextwardError):
    """The endpoint does not take a request in this form."""


@dataclass(frozen=True)
class _Dialect:
    nested: bool  # text-embeddings-inference reads a list of two strings as a pair, so each text gets its own list
    truncating: bool  # whether to ask that long texts be cut to the model's window, rather than refused


_DIALECTS = (_Dialect(False, True), _Dialect(True, True), _Dialect(False, False))


@dataclass(frozen=True)
class Http:
    """How to call an endpoint.

    Args:
        timeout: seconds to wait for a connection, and then for each part of a reply.
        retries: how often to try again after a time-out, a lost connection, or status 408, 429, 500, 502 or 504.
        wake_timeout: seconds to keep asking an endpoint that answers 503, as one does while it starts.
        token_env: the environment variable that holds a bearer token.
        parameters: sent with every request, such as `{max_length: 128}`.
    """

    batch_size: Count = 32
    timeout: Positive = 30.0
    retries: Natural = 5
    wake_timeout: Natural = 900
    token_env: str = "TEXTWARD_API_TOKEN"
    parameters: Json | None = None


class _Retry(Retry):
    def get_retry_after(self, response: Any) -> float | None:
        seconds = super().get_retry_after(response)
        if seconds is not None and seconds > _LONGEST_WAIT:
            raise TextwardError(f"The endpoint asks for a wait of {seconds:.0f} s. The same command resumes later.")
        return seconds


class RemoteClassifier(FunctionClassifier):
    """Its classes are those that the endpoint names, in natural order."""

    def __init__(self, url: str, http: Http, positive: str | None = None, threshold: float | None = None) -> None:
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            raise TextwardError(
                f"The URL is stored in results, so it may hold no password or query. Put a token in {http.token_env}."
            )
        self.url = url
        self.http = http
        self._token = os.environ.get(http.token_env, "").strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            raise TextwardError(f"{http.token_env} holds spaces or other characters that no token has.")
        if self._token and parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise TextwardError(f"{url} would carry the token unencrypted. Use https, or unset {http.token_env}.")
        self._session = requests.Session()
        retry = _Retry(
            http.retries, allowed_methods=None, status_forcelist=_PASSING, backoff_factor=0.5, raise_on_status=False
        )
        self._session.mount(url.partition(":")[0] + "://", HTTPAdapter(max_retries=retry))
        probed = self._find_dialect()
        self._probed = probed[0]
        labels = sorted(self._probed, key=lambda label: re.sub(r"\d+", lambda digits: digits[0].zfill(9), label))
        # One name for every probe is a sigmoid's. Changing names are a softmax's top class.
        if len(labels) < 2 and (positive is None or len({name for row in probed for name in row}) > 1):
            raise TextwardError(
                f"{url} scores only its top class, or has one sigmoid score. It must honour top_k, and give every "
                "class a probability. For a sigmoid, name its class with positive=NAME."
            )
        self._scored = labels
        super().__init__(self._probabilities, labels, http.batch_size, positive, threshold)

    def _find_dialect(self) -> list[dict[str, float]]:
        """Settle on the first form of request that the endpoint understands, and return its answers to the probes."""
        refusals = []
        for dialect in _DIALECTS:
            self._dialect = dialect
            try:
                return self._post(_PROBES[: self.http.batch_size], _ALL_CLASSES)
            except _Refused as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def fingerprint(self) -> str:
        """The URL, and its answer to one text. Another model may share both, so old answers need checking too."""
        answer = {label: round(score, 2) for label, score in self._probed.items()}
        return digest([self.url, self.http.parameters, answer, repr(self.filter)])

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _message(self, problem: str, detail: str, mend: str) -> str:
        detail = detail.replace(self._token, "[token]") if self._token else detail  # servers echo bad tokens
        return f"{self.url} {problem} ({' '.join(detail.split())[:200]}). {mend}"

    def _body(self, texts: list[str], top_k: int) -> Json:
        texts = [text or " " for text in texts]  # some servers refuse an empty text
        inputs: Any = [[text] for text in texts] if self._dialect.nested else texts
        if self.http.batch_size == 1:  # some servers take only a single string
            inputs = texts[0]
        parameters = {"top_k": top_k, **(self.http.parameters or {})}
        if not self._dialect.truncating:
            return {"inputs": inputs, "parameters": parameters}
        parameters.setdefault("truncation", True)
        return {"inputs": inputs, "parameters": parameters, "truncate": bool(parameters["truncation"])}

    def _send(self, body: Json) -> requests.Response:
        try:
            return self._session.post(
                self.url, json=body, auth=self._authorise, timeout=self.http.timeout, allow_redirects=False
            )
        except requests.RequestException as error:
            cause = first_line(getattr(error.args[0], "reason", error))
            mend = "Check the URL, or raise http.timeout or http.retries."
            raise TextwardError(self._message("did not answer", cause, mend)) from None

    def _send_once_awake(self, body: Json) -> requests.Response:
        reply = self._send(body)
        patience = self.http.wake_timeout
        if reply.status_code == _WAKING and patience:
            print(f"{self.url} answers 503, and may be starting. Waiting up to {patience} s.", file=sys.stderr)
        deadline = time.monotonic() + patience
        pause = 0.5
        while reply.status_code == _WAKING and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(2 * pause, _POLL_SECONDS)
            reply = self._send(body)
        return reply

    def _post(self, texts: list[str], top_k: int) -> list[dict[str, float]]:
        reply = self._send_once_awake(self._body(texts, top_k))
        status = reply.status_code
        problem = f"answered with status {reply.status_code}"
        if status in (401, 403):
            raise TextwardError(self._message(problem, reply.text, f"Put a valid token in {self.http.token_env}."))
        if status in (*_PASSING, _WAKING):
            kind = _Refused if status == 500 else TextwardError  # as a simple server answers a field that it lacks
            raise kind(self._message(problem, reply.text, "Once it is well, the same command resumes."))
        if status in (400, 413, 422):
            mend = "It refuses this request: lower http.batch_size, shorten the texts, or see http.parameters."
            raise _Refused(self._message(problem, reply.text, mend))
        if status != 200:
            raise TextwardError(self._message(problem, reply.text, "Check the URL. Redirects are not followed."))
        try:
            rows = reply.json()
            rows = [rows] if len(texts) == 1 and isinstance(rows[0], dict) else rows
            return [{str(one["label"]): float(one["score"]) for one in row} for _, row in zip(texts, rows, strict=True)]
        except (ValueError, TypeError, LookupError):
            mend = 'For each text it must return a list of {"label": ..., "score": ...}.'
            raise _Refused(self._message("answered in another format", reply.text, mend)) from None

    def _probabilities(self, texts: list[str]) -> list[list[float]]:
        rows = self._post(texts, len(self._scored))
        if any(row.keys() != set(self._scored) for row in rows):
            raise TextwardError(f"{self.url} must score each of {', '.join(self._scored)} for every text.")
        return [[row[label] for label in self._scored] for row in rows]
