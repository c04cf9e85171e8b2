"""Serves a model on this machine alone, so that a study can meet it as a black box."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from textward.models import Classifier


@contextmanager
def serving(model: Classifier) -> Iterator[str]:
    """Yields the URL. Its path names the model, and no other path is answered."""
    path = f"/{model.fingerprint()}"

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
            if self.path != path:
                self.send_error(404)
                return
            rows = model.predict_proba([texts] if isinstance(texts, str) else texts).tolist()
            scores = [[{"label": c, "score": p} for c, p in zip(model.labels, row, strict=True)] for row in rows]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(scores).encode())

        def log_message(self, format: str, *args: Any) -> None:
            """There are thousands of requests."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{path}"
        finally:
            server.shutdown()
