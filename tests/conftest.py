import pytest


@pytest.fixture(autouse=True)
def compiled_by_default(monkeypatch):
    """Which form of a kernel runs must not depend on the tests that ran before."""
    monkeypatch.setenv("WHYTREE_COMPILE", "always")


@pytest.fixture(params=["always", "never"], ids=["compiled", "plain"])
def either_mode(request, monkeypatch, compiled_by_default):
    monkeypatch.setenv("WHYTREE_COMPILE", request.param)
    return request.param
