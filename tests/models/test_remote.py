import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import textward
from textward import TextwardError

TOKEN = "s3cret-t0ken"


@pytest.fixture
def server(model, monkeypatch):
    """An endpoint on loopback. `script` lists what it does before it answers normally again."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if refusal := httpd.refuses(request):
                self.send_error(*refusal)
                return
            single = isinstance(request["inputs"], str)
            request.setdefault("parameters", {"top_k": 2})
            request["inputs"] = [request["inputs"]] if single else request["inputs"]
            request["inputs"] = [text if isinstance(text, str) else text[0] for text in request["inputs"]]
            httpd.seen.append((time.monotonic(), self.headers["Authorization"], request["inputs"]))
            scores = [
                sorted(zip(row.tolist(), model.labels, strict=True))[::-1]
                for row in model.predict_proba(request["inputs"])
            ]
            rows = [
                [{"label": label, "score": score} for score, label in row[: request["parameters"]["top_k"]]]
                for row in scores
            ]
            step = httpd.script.pop(0) if httpd.script else {}
            if "hang" in step:
                httpd.closing.wait(5)
                return
            self.send_response(step.get("status", 200))
            for header in step.get("headers", {}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(step.get("body", json.dumps(rows[0] if single else rows)).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("TEXTWARD_API_TOKEN", TOKEN + "\n")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.seen, httpd.script, httpd.closing = [], [], threading.Event()
        httpd.refuses = lambda request: None
        httpd.url = f"http://127.0.0.1:{httpd.server_port}/classify"
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield httpd
        httpd.closing.set()
        httpd.shutdown()


@pytest.mark.parametrize("threshold", [0.2, 0.8])
def test_an_endpoint_decides_by_its_threshold(server, model, sample, threshold):
    remote = textward.from_url(server.url, positive="negative", threshold=threshold)
    raised = model.predict_proba(sample.texts)[:, 0] >= threshold
    assert remote.labels == ("positive", "negative")
    assert remote.predict(sample.texts).tolist() == raised.tolist()
    assert raised.tolist() != (model.predict(sample.texts) == 0).tolist()


def test_scores_come_in_batches_and_in_class_order(server, model, sample):
    remote = textward.from_url(server.url, batch_size=25)
    np.testing.assert_allclose(remote.predict_proba(sample.texts), model.predict_proba(sample.texts), atol=1e-6)
    assert remote.labels == model.labels
    assert [(token, len(texts)) for _, token, texts in server.seen[1:]] == [
        (f"Bearer {TOKEN}", n) for n in (25, 25, 10)
    ]


def test_a_batch_of_one_is_a_plain_string(server, model):
    np.testing.assert_allclose(
        textward.from_url(server.url, batch_size=1).predict_proba(["dull", "fun"]),
        model.predict_proba(["dull", "fun"]),
        atol=1e-6,
    )


def as_text_embeddings_inference(request):
    inputs = request["inputs"]
    del request["parameters"]
    if not all(isinstance(one, list) for one in inputs):
        return 422, "a list of strings is one text or one pair"
    if not all(one[0] for one in inputs):
        return 400, "inputs cannot be empty"
    if not request.get("truncate") and any(len(one[0]) > 2000 for one in inputs):
        return 413, "too many tokens"


def as_hugging_faces_container(request):
    if not request["parameters"].get("truncation") and any(len(text) > 2000 for text in request["inputs"]):
        return 400, "The size of tensor a must match the size of tensor b"


def as_a_strict_server(request):
    if request.keys() != {"inputs", "parameters"} or request["parameters"].keys() != {"top_k"}:
        return 422, "unknown field"


@pytest.mark.parametrize("refuses", [as_text_embeddings_inference, as_hugging_faces_container, as_a_strict_server])
def test_each_kind_of_server_works_as_it_stands(refuses, server, model):
    server.refuses, texts = refuses, ["dull", "fun", "", "a fine film " * 300]
    remote = textward.from_url(server.url)
    for some in (texts, texts[:2], texts[:1]):
        np.testing.assert_allclose(remote.predict_proba(some), model.predict_proba(some), atol=1e-6)


def test_an_endpoint_that_is_starting_is_waited_for(server, monkeypatch, capsys):
    pauses = []
    monkeypatch.setattr("textward.models.remote.time.sleep", pauses.append)
    server.script += [{"status": 503}] * 60
    assert textward.from_url(server.url).labels == ("negative", "positive")
    assert sum(pauses) > 240
    assert capsys.readouterr().err.count("may be starting") == 1


def test_old_answers_are_reused_only_while_the_endpoint_still_gives_them(server, cli, model):
    job = ["attack", f"checkpoint={server.url}", "data=mr", "attack=random", "samples=20", "http.batch_size=256"]
    cli(*job)
    cli(*job, "output_dir=a")
    assert "already finished" in cli(*job)
    before, answer = textward.from_url(server.url).fingerprint(), model.predict_proba
    model.predict_proba = lambda texts: np.array(
        [row[::-1] if len(text) > 30 else row for text, row in zip(texts, answer(texts), strict=True)]
    )
    assert textward.from_url(server.url).fingerprint() == before
    assert "already finished" not in cli(*job)
    assert "already finished" in cli(*job)
    assert "no longer gives the answers" in cli(*job, "output_dir=a", status=1)


def test_retry_after_is_honoured(server):
    server.script += [{"status": 429, "headers": {"Retry-After": "1"}}]
    textward.from_url(server.url)
    assert server.seen[1][0] - server.seen[0][0] >= 1


@pytest.mark.parametrize(
    ("step", "requests", "message"),
    [
        ({"status": 502}, 2, "status 502.*resumes"),
        ({"status": 503}, 1, "status 503"),
        ({"status": 404}, 1, r"status 404 .*followed\.$"),
        ({"status": 400}, 3, r"status 400 .*http\.parameters\.$"),  # one for each form of request
        ({"hang": True}, 2, "did not answer.*timed out"),
        ({"status": 429, "headers": {"Retry-After": "86400"}}, 1, "wait of"),
        ({"status": 401, "body": f"bad token {TOKEN}"}, 1, "TEXTWARD_API_TOKEN"),
        ({"status": 307, "headers": {"Location": "/elsewhere"}}, 1, "status 307"),
        ({"body": f"<html>{TOKEN}"}, 3, "another format"),
        ({"body": json.dumps([[{"label": "a", "score": 1}]] * 3)}, 1, "only its top class"),
    ],
)
def test_failures_are_bounded_and_keep_the_token_out(server, step, requests, message):
    server.script += [step] * 9
    with pytest.raises(TextwardError, match=message) as caught:
        textward.from_url(server.url, retries=1, timeout=1, wake_timeout=0)
    assert len(server.seen) == requests
    assert TOKEN not in str(caught.value)


def test_secrets_stay_out_of_urls_and_off_plain_http(server, monkeypatch):
    monkeypatch.setattr("requests.Session.post", None)
    for url in (server.url.replace("//", f"//me:{TOKEN}@"), f"{server.url}?key={TOKEN}", "http://models.invalid/a"):
        with pytest.raises(TextwardError, match="TEXTWARD_API_TOKEN") as caught:
            textward.from_url(url)
        assert TOKEN not in str(caught.value)


def test_an_endpoint_is_audited_in_one_command(server, cli, checkpoint_path):
    options = ["data=mr", "samples=20", "clean_samples=100"]
    printed = cli("evaluate", f"checkpoint={server.url}", "http.batch_size=256", *options, "output_dir=remote")
    cli("evaluate", f"checkpoint={checkpoint_path}", "attack.precision=float32", *options, "output_dir=local")
    remote, local = (json.loads(Path(name, "results.json").read_text(encoding="utf-8")) for name in ("remote", "local"))
    assert remote["attacks"]["pwws"]["outcomes"] == local["attacks"]["pwws"]["outcomes"]
    assert "guided needs gradients" in remote["warnings"][0]
    assert TOKEN not in printed
    assert not any(TOKEN.encode() in p.read_bytes() for p in Path().rglob("*") if p.is_file())
    assert "Use pwws" in cli("attack", f"checkpoint={server.url}", "attack=guided", *options[:1], status=1)
