"""Servers on loopback that record their requests and can misbehave: moto's S3, and plain HTTP."""

import logging
import os
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

KEY, SECRET = "dummy-key-id", "dummy/secret-key"


@dataclass
class Exchange:
    method: str
    path: str
    query: str
    headers: dict
    sent: int = 0


class Server:
    """`meddle(exchange, response)` sees each response, and may give another in its place."""

    def __init__(self, app):
        self.app, self.log, self.meddle = app, [], None
        self.lock = threading.Lock()  # moto's objects share one position among their readers.

    def __call__(self, environ, start_response):
        request = Request(environ, shallow=True)
        query = request.query_string.decode()
        self.log.append(
            seen := Exchange(request.method, request.path, query, dict(request.headers))
        )
        with self.lock:
            response = Response.from_app(self.app, environ, buffered=True)
        response = (self.meddle and self.meddle(seen, response)) or response
        seen.sent = 0 if response.is_streamed else len(response.get_data())
        return response(environ, start_response)

    @property
    def downloads(self):
        return [seen for seen in self.log if "Range" in seen.headers]

    @property
    def bytes_sent(self):
        return sum(seen.sent for seen in self.downloads)


def cut_short(response):
    """The same headers, and half of the body."""
    half = response.get_data()[: response.content_length // 2]
    return Response(iter([half]), response.status, response.headers)


def new_certificate():
    """A self-signed one for 127.0.0.1, in the working folder. Gives its path and its key's."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, hour = x509.Name.from_rfc4514_string("CN=test"), timedelta(hours=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - hour, now + hour)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    Path("cert.pem").write_bytes(certificate.public_bytes(pem))
    Path("key.pem").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
    return "cert.pem", "key.pem"


@contextmanager
def serving(app, certificate=None):
    """With the paths of a certificate and its key, it serves https."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = Server(app)
    listener = make_server("127.0.0.1", 0, server, threaded=True, ssl_context=certificate)
    server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{listener.port}"
    threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        listener.shutdown()
        listener.server_close()


def use_only(settings):
    """Set them, and drop every other setting or client that could lead to another host."""
    import os

    import fsspec

    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "FSSPEC_")) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ.update(settings)
    fsspec.config.conf.clear()
    for protocol in ("s3", "http"):
        fsspec.get_filesystem_class(protocol).clear_instance_cache()


@contextmanager
def only(settings):
    before = dict(os.environ)
    use_only(settings)
    try:
        yield
    finally:
        use_only({})
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def s3_server():
    """`settings` are those of this process for as long as it runs. `store` is moto's own."""
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.moto_server.werkzeug_app import create_backend_app
    from moto.s3.models import s3_backends

    with serving(create_backend_app("s3")) as server:
        server.settings = {
            "AWS_ENDPOINT_URL": server.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        server.store = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        with only(server.settings):
            yield server
