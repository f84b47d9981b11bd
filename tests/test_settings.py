import base64

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from bot.settings import Settings, SettingsError, from_environment


def as_pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ).decode()


@pytest.fixture(scope="module")
def pem():
    return as_pem(rsa.generate_private_key(65537, 2048))


def test_blank_values_mean_the_defaults():
    assert from_environment({"PORT": " ", "HOST": "", "APP_ID": "\r"}) == Settings()
    assert (Settings().host, Settings().port) == ("127.0.0.1", 3000)


def test_the_key_is_read_however_it_was_saved(pem, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my key.pem").write_text(pem, "utf-8-sig", newline="\r\n")
    for source in (
        {"PRIVATE_KEY": pem},
        {"PRIVATE_KEY": pem.replace("\n", "\\n")},
        {"PRIVATE_KEY": base64.encodebytes(pem.encode()).decode()},
        {"PRIVATE_KEY_PATH": "~/my key.pem"},
    ):
        settings = from_environment({"APP_ID": " 7 ", **source})
        assert (settings.app_id, settings.private_key.strip()) == ("7", pem.strip())


def test_secrets_stay_out_of_the_repr():
    assert "hush" not in repr(Settings("7", "hush", "hush", database_url="hush"))


def test_an_enterprise_host_gives_its_api_address():
    settings = from_environment({"GHE_HOST": "github.example.com:8443"})
    assert settings.api_url == "https://github.example.com:8443/api/v3"


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"APP_ID": "7"}, "Set both APP_ID and PRIVATE_KEY"),
        ({"PRIVATE_KEY": "not a key"}, "PRIVATE_KEY does not hold"),
        ({"PRIVATE_KEY": as_pem(ed25519.Ed25519PrivateKey.generate())}, "does not hold"),
        ({"PRIVATE_KEY_PATH": "/no/such.pem"}, "cannot read /no/such.pem"),
        ({"PORT": "http"}, "PORT must be a number"),
        ({"PORT": "65536"}, "PORT must be a number"),
        ({"GHE_HOST": "https://github.example.com"}, "a host name alone"),
        ({"GHE_HOST": "github.example.com:port"}, "a host name alone"),
        ({"GHE_HOST": "github.example.com", "GHE_PROTOCOL": "ssh"}, "https or http"),
    ],
)
def test_a_bad_setting_is_named(environment, message):
    with pytest.raises(SettingsError, match=message):
        from_environment(environment)
