"""The `gptraj` command, run as a user runs it."""

import json
import os
import re
import signal
import socket
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

import gptraj_nb as gt
from dashboard.driver import Tab, alive, served, wait_for
from gptraj_nb import cli

IMPATIENT = (
    "from gptraj_nb import cli; from gptraj_nb.dashboard import server; "
    "server.IDLE_SECONDS = 5; cli.main()"
)
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def ask(server, path, method="GET", **headers):
    connection = HTTPConnection("127.0.0.1", server.port)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    text = response.read().decode() if response.status != 101 else ""
    connection.close()
    return response.status, text


def kernel_in(page):
    return "/api/kernels/" + re.search(r'"kernelId": "(.*?)"', page)[1]


def stop_cleanly(server, number):
    kernels = wait_for(server.kernels)
    server.process.send_signal(number if os.name == "posix" else signal.SIGTERM)
    wait_for(lambda: not any(map(alive, [server.process, *kernels])))
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def stranger(tmp_path):
    """A folder with a space, no activated environment, and another Python's "python3" kernel."""
    folder = tmp_path / "my tracks"
    spec = folder / "jupyter/kernels/python3"
    spec.mkdir(parents=True)
    kernel = {"argv": ["no-such-python"], "display_name": "Other", "language": "python"}
    (spec / "kernel.json").write_text(json.dumps(kernel))
    names = ("JUPYTER_PATH", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")
    paths = dict.fromkeys(names, str(folder / "jupyter"))
    return {"cwd": folder, "env": os.environ | paths | {"PATH": os.defpath}}


def test_a_missing_file_or_a_taken_port_gets_a_plain_message(tmp_path):
    with pytest.raises(SystemExit, match="No such file.*absent.csv"):
        cli.main(["dashboard", str(tmp_path / "absent.csv")])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with pytest.raises(SystemExit, match=f"Cannot listen on 127.0.0.1, port {port}"):
            cli.main(["dashboard", "--port", port])


def test_the_dashboard_opens_a_file_and_leaves_no_kernels(browser, stranger):
    gt.datasets.fan().to_frame().to_csv(stranger["cwd"] / "a fan.csv", index=False)
    with served("dashboard", "a fan.csv", **stranger) as server:
        tab = Tab(browser, server.url)
        assert "50 trips" in tab.says("a fan.csv", ".summary")
        kernel = kernel_in(tab.page.content())
        tab.close()
        wait_for(lambda: ask(server, kernel)[0] == 404)
        tab = Tab(browser, server.url)
        stop_cleanly(server, signal.SIGINT)
        tab.page.wait_for_selector(".lost .gptraj")
        tab.page.close()


def test_the_server_keeps_to_itself_and_ends_idle_kernels(stranger):
    (stranger["cwd"] / "secret.svg").write_text("secret")
    with served("dashboard", launcher=["-c", IMPATIENT], **stranger) as server:
        listening = [c for c in server.process.net_connections() if c.status == psutil.CONN_LISTEN]
        assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]
        for path in ("files/secret.svg", "files/dashboard.ipynb", "static/secret.svg"):
            assert ask(server, f"/voila/{path}")[0] in (403, 404)

        kernel = kernel_in(ask(server, "/")[1])
        channels, name = f"{kernel}/channels", f"other.invalid:{server.port}"
        foreign, rebound = {"Origin": f"http://{name}"}, {"Origin": f"http://{name}", "Host": name}
        assert ask(server, "/", Host=name)[0] == 403
        for headers in (foreign, {"Referer": f"http://{name}/"}, {"Sec-Fetch-Site": "same-site"}):
            status, page = ask(server, "/", **headers)
            assert status == 403 and "kernelId" not in page
        for headers in (foreign, rebound):
            assert ask(server, channels, **WEBSOCKET, **headers)[0] == 403
            assert ask(server, kernel, "DELETE", **headers)[0] in (403, 404)
        assert ask(server, channels, **WEBSOCKET, Origin=server.url[:-1])[0] == 101

        wait_for(lambda: ask(server, kernel)[0] == 404)
        stop_cleanly(server, signal.SIGTERM)


def test_an_ipv6_address_is_printed_in_brackets(stranger):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("This machine has no IPv6.")
    (stranger["cwd"] / "empty.csv").touch()
    with served("dashboard", "empty.csv", "--host", "::1", **stranger) as server:
        assert server.url == f"http://[::1]:{server.port}/"
        connection = HTTPConnection(urlsplit(server.url).netloc)
        connection.request("GET", "/")
        assert "kernelId" in connection.getresponse().read().decode()
        connection.close()


def test_another_host_needs_the_token():
    # A spelling of loopback that the command does not know, so the test exposes nothing.
    with served("dashboard", "--host", "127.1") as server:
        assert ask(server, "/")[0] == 302
        assert ask(server, f"/?{urlsplit(server.url).query}")[0] == 200


def test_the_tutorial_keeps_edits_and_runs_on_this_python(stranger):
    folder = stranger["cwd"] / "my notes"
    folder.mkdir()
    (folder / "dashboard.ipynb").write_text("mine")
    (folder / "0 scratch.ipynb").write_text("sorts before the tour")
    with served("tutorial", "my notes", **stranger) as server:
        assert (folder / "dashboard.ipynb").read_text() == "mine"
        assert "Kept as edited: dashboard.ipynb." in server.log.read_text()
        assert urlsplit(server.url).path == "/lab/tree/00_tour.ipynb"
        chapters = {path.name for path in cli.notebooks().glob("*.ipynb")}
        token = urlsplit(server.url).query
        listed = json.loads(ask(server, f"/api/contents?{token}")[1])["content"]
        assert chapters <= {entry["name"] for entry in listed}
        assert ask(server, "/api/contents")[0] == 403
        assert ask(server, f"/api/kernels?{token}", "POST")[0] == 201
        wait_for(lambda: sys.executable in [kernel.cmdline()[0] for kernel in server.kernels()])
        stop_cleanly(server, signal.SIGINT)
