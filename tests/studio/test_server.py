"""The command, and which requests its server takes."""

import json
from http.client import HTTPConnection
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from evogym_search.cli import studio
from evogym_search.cli.exits import explained
from evogym_search.studio.server import listen, prepared


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """In a thread, which starts sooner than the command that the browser's tests run."""
    folder = tmp_path_factory.mktemp("studio")
    (folder / "afpo").mkdir()
    with listen(0) as listener:
        running, address = prepared(folder, listener, explained)
        thread = Thread(target=running.run, args=[[listener]])
        thread.start()
        yield SimpleNamespace(folder=folder, address=address)
        running.should_exit = True
        thread.join()


@pytest.fixture
def ask(server):
    address = urlsplit(server.address)

    def request(path, body=None, token=address.path, **headers):
        connection = HTTPConnection(address.netloc)
        connection.request("GET" if body is None else "POST", token + path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    return request


def test_only_its_own_page_is_answered(ask, server):
    own = urlsplit(server.address).netloc
    assert own.startswith("127.0.0.1:")
    for path, body in ("", None), ("main.js", None), ("api/about", "{}"):
        assert ask(path, body, Origin=f"http://{own}")[0] == 200
        assert ask(path, body, Host="localhost:9000", Origin="http://localhost:9000")[0] == 200
        for wrong in (
            {"token": "/"},
            {"token": f"/{'0' * 32}/"},
            {"token": "/%C3%A9/"},
            {"Host": "localhost.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ):
            assert ask(path, body, **wrong)[0] == 403, wrong
    assert ask("../server.py")[0] == ask("api/_run", "{}")[0] == 404


@pytest.mark.parametrize(
    ("call", "body", "message"),
    [
        ("save", "{", "not a JSON object"),
        ("play", json.dumps({"drawing": {}, "gait": "still", "period": 9}), "objects is None"),
        ("open_file", json.dumps({"path": "../x.json"}), "outside the studio's folder"),
        ("open_file", json.dumps({"path": "afpo"}), "afpo is a folder"),
        ("open_file", json.dumps({"path": "x" * 999}), "name too long"),
        ("stop", json.dumps({"run": "afpo"}), "did not start afpo"),
    ],
)
def test_a_bad_request_gets_a_message(ask, server, call, body, message):
    status, text = ask(f"api/{call}", body)
    assert status == 400
    assert message in text
    assert str(server.folder) not in text


def test_the_command_refuses_what_it_cannot_serve(cli, tmp_path, monkeypatch):
    def refusal(*arguments):
        result = cli("studio", "--no-browser", *arguments)
        assert result.code == 2
        return result.err

    (tmp_path / "file").touch()
    assert "file is a file" in refusal("file")
    assert "does not exist" in refusal("no/such")
    assert "from 0 to 65535" in refusal("--port", 70000)
    with listen(0) as taken:
        assert "Give another --port" in refusal("--port", taken.getsockname()[1])
    monkeypatch.setattr(studio, "find_spec", lambda name: None)
    assert "evogym-search[studio]" in refusal()
