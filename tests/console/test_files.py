import pytest


@pytest.mark.parametrize("path", ["/", "/console/index.html", "/console/scripts/main.js"])
def test_the_console_is_served_under_a_strict_policy(server, path):
    answer = server.client.get(path).raise_for_status()
    policy = answer.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    again = server.client.get(path, headers={"If-None-Match": answer.headers["ETag"]})
    assert again.status_code == 304


def test_an_unknown_path_is_still_a_problem_document(server):
    for path in ("/console/missing.js", "/missing"):
        assert server.client.get(path).json()["code"] == "not-found"
