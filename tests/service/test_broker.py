"""A real Redis behind TLS, with a certificate for 127.0.0.1 that no authority has signed."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from service.broker import Broker
from service.settings import Settings
from tests.service.support import Redis, free_port


def write_certificate(path):
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    period = (today - timedelta(days=1), today + timedelta(days=1))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *period)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("redis"), str(free_port())
    write_certificate(pem := folder / "redis.pem")
    files = ("--tls-cert-file", pem, "--tls-key-file", pem)
    with closing(Redis(folder, "--tls-port", port, "--tls-auth-clients", "no", *files)):
        yield {"port": port, "pem": pem}


@pytest.mark.parametrize(
    ("url", "connects"),
    [
        ("rediss://127.0.0.1:{port}/0", False),
        ("rediss://127.0.0.1:{port}/0?ssl_ca_certs={pem}", True),
        ("rediss://localhost:{port}/0?ssl_ca_certs={pem}", False),
        ("rediss://127.0.0.1:{port}/0?ssl_cert_reqs=none", True),
    ],
    ids=["unknown signer", "trusted", "another name", "told not to verify"],
)
def test_the_certificate_is_verified(server, url, connects):
    with closing(Broker(Settings(broker_url=url.format(**server)))) as broker:
        assert (broker.backlog() == 0) == connects
