import pytest

from collector.model.urls import without_login


@pytest.mark.parametrize("scheme", ["s3", "jdbc:postgresql", "https"])
@pytest.mark.parametrize(
    "login", ["me", "me:pw", "me:p/w", "me:p@w", "a@b.c:pw", "me:" + "x" * 999]
)
def test_a_login_is_taken_out(scheme, login):
    assert without_login(f"{scheme}://{login}@host/a") == f"{scheme}://host/a"


def test_a_secret_key_that_starts_like_a_port_is_taken_out():
    assert without_login("s3a://KEY:12/ab@bucket/a") == "s3a://bucket/a"


@pytest.mark.parametrize(
    "url", ["abfss://box@account/a", "hdfs://host:8020/a@v1", "s3://b/a@b", "http://[::1]:80/a@b"]
)
def test_an_at_sign_that_ends_no_login_stays(url):
    assert without_login(url) == url
