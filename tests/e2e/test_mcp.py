"""Orrery as an MCP server and as a client: with the official SDK, and with strict mocks."""

import asyncio
import base64
import contextlib
import io
import json
import re
import socket
import subprocess
import sys

import pytest
from conftest import BIN
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client
from mocks import mcp_server
from mocks.mcp_server import LONG_NAMES, NEW, OLD, HttpServer
from PIL import Image
from tool_client import META, Session, run_job

KEY = "lab-key-0123456789"
SDK_SERVER = """
import socket, sys, uvicorn
from mcp.server.fastmcp import FastMCP

server = FastMCP("lab")

@server.tool()
def scale(values: list[float], factor: float = 2) -> list[float]:
    if not factor:
        raise ValueError("a factor of zero")
    return [value * factor for value in values]

if len(sys.argv) == 1:
    server.run()
else:
    listener = socket.socket(fileno=int(sys.argv[1]))
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
"""


def server_table(**settings):
    return "[servers.lab]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items())


def configure(shell, **settings):
    shell.write("orrery.toml", server_table(**settings).replace("[", "[tools.", 1))


def test_the_official_client_uses_our_server(shell):
    kit = shell.write("kit.py", "def double(x: float):\n    return 2 * x")
    arguments = ["mcp", "--toolkit", str(kit)]
    server = StdioServerParameters(
        command=str(BIN / "orrery"), args=arguments, env=shell.env, cwd=shell.folder
    )

    async def use():
        async with stdio_client(server) as streams, ClientSession(*streams) as client:
            assert (await client.initialize()).protocolVersion == OLD
            await client.send_ping()
            assert {"double", "molar_mass"} <= {
                tool.name for tool in (await client.list_tools()).tools
            }
            await client.call_tool("molar_mass", {"formula": "H2O"})
            doubled = await client.call_tool("double", {"x": "$r1.molar_mass"})
            assert doubled.structuredContent["result"] == pytest.approx(36.03, abs=0.01)
            assert (await client.call_tool("molar_mass", {"formula": 3})).isError
            with pytest.raises(McpError, match="did you mean"):
                await client.call_tool("duble", {})

    asyncio.run(asyncio.wait_for(use(), 100))


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_we_use_the_official_server(shell, transport):
    script = shell.write("server.py", SDK_SERVER)
    with contextlib.ExitStack() as stack:
        if transport == "http":
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            command = [sys.executable, script, str(listener.fileno())]
            process = stack.enter_context(subprocess.Popen(command, pass_fds=[listener.fileno()]))
            stack.callback(process.kill)
            configure(shell, url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
        else:
            configure(shell, command=[sys.executable, "server.py"])
        with Session(shell, "--local-only") as tools:
            assert tools.text("scale", values=[1, 2.5]) == "$r1.result = [2, 5]"
            assert tools.value("scale", values="$r1", factor="10") == {"result": [20, 50]}
            assert "a factor of zero" in tools.error("scale", values=[], factor=0)


def test_our_server_keeps_to_the_stateless_revision(shell):
    with Session(shell) as server:
        found = server.request("server/discover", _meta=META)["result"]
        assert NEW in found["supportedVersions"] and "tools" in found["capabilities"]
        listed = server.request("tools/list", _meta=META)["result"]
        assert listed["resultType"] == "complete" and {"ttlMs", "cacheScope"} <= listed.keys()
        assert server.call("list_files")["resultType"] == "complete"

        def code(method, **params):
            return server.request(method, **params)["error"]["code"]

        assert code("tools/list") == code("tools/list", _meta=dict([*META.items()][:1])) == -32602
        assert code("tools/list", _meta=META, cursor="x") == -32602
        assert code("tools/call", _meta=META, name="nothing") == -32602
        assert code("prompts/list", _meta=META) == code("ping", _meta=META) == -32601
        later = META | {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
        refusal = server.request("tools/list", _meta=later)["error"]
        assert refusal["code"] == -32022 and NEW in refusal["data"]["supported"]


def test_our_server_outlives_bad_messages(shell):
    with Session(shell) as server:
        assert server.ask("{")["error"]["code"] == server.ask("[" * 9999)["error"]["code"] == -32700
        for line in ("[]", "3", '{"id": 1}', '{"jsonrpc": "2.0", "id": null, "method": "ping"}'):
            assert server.ask(line)["error"]["code"] == -32600
        server.tell('\r\n{"jsonrpc": "2.0", "method": "notifications/cancelled"}')
        assert (
            server.request("initialize", protocolVersion="1999")["result"]["protocolVersion"] == OLD
        )
        assert server.request("tools/list")["result"].keys() == {"tools"}


def check_mock(tools):
    names = [name for name, tool in tools.tools().items() if not tool["description"]][1:]
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII) for name in names)
    assert [tools.value(name)["name"] for name in names] == LONG_NAMES
    assert "g/mol" in tools.text("molar_mass", formula="H2")
    given = {"region": "Zürich\r\nX: 1", "loop": 1, "extra": [1]}
    assert tools.value("look", point={"x": "3"}, **given)["arguments"] == given | {
        "point": {"x": 3}
    }
    assert "point.x is missing" in tools.error("look", point={})
    assert "more input" in tools.error("look", reply={"resultType": "input_required"})


@pytest.mark.parametrize(
    "flags", [[NEW], [OLD], [OLD, "ignore"], [OLD, "exit"], [OLD, "exit late"]]
)
def test_servers_on_standard_streams(shell, flags):
    configure(shell, command=[sys.executable, mcp_server.__file__, *flags])
    with Session(shell) as tools:
        check_mock(tools)


@pytest.mark.parametrize("version", [NEW, OLD])
def test_servers_on_http(shell, version):
    with HttpServer(version, KEY) as server:
        configure(shell, url=server.url, api_key_env="LAB_KEY")
        with Session(shell, env={"LAB_KEY": KEY}) as tools:
            check_mock(tools)
            server.sessions.clear()
            assert tools.value("look")["name"] == "look"
        assert not server.sessions
        refused = shell.run("tools", "list", env={"LAB_KEY": "wrong-key-0123456789"}, status=2).err
        assert "HTTP 401" in refused and "wrong-key" not in refused


def test_a_server_gets_only_what_it_is_granted(shell):
    shared, private = shell.write("shared/a", ""), shell.write("private/a", "")
    configure(
        shell,
        command=[sys.executable, mcp_server.__file__, NEW],
        paths=["shared"],
        variables=["LAB_KEY"],
    )
    with Session(shell, env={"LAB_KEY": KEY, "LAB_OTHER": KEY}) as tools:
        seen = tools.value("look", path=str(shared))
        assert seen["exists"] and seen["variables"] == ["LAB_KEY"]
        assert not tools.value("look", path=str(private))["exists"]


def test_a_servers_picture_is_shown_and_saved(shell):
    Image.new("RGB", (8, 8), "red").save(picture := io.BytesIO(), "PNG")
    image = {
        "type": "image",
        "data": base64.b64encode(picture.getvalue()).decode(),
        "mimeType": "image/png",
    }
    configure(shell, command=[sys.executable, mcp_server.__file__, NEW])
    with Session(shell, "--out", "out") as tools:
        assert tools.call("look", reply={"content": [image]})["content"][1:] == [image]
    assert (shell.folder / "out/picture-1-1.png").read_bytes() == picture.getvalue()


def test_an_outage_is_not_journalled_but_a_result_is(shell):
    shell.env["LAB_KEY"] = KEY
    with HttpServer(NEW, KEY) as server:
        job = {
            "configuration": server_table(url=server.url, api_key_env="LAB_KEY"),
            "store": "store",
        }
        failures = []
        for server.is_down in (True, False, True):
            failures.append(run_job(shell, ["look", {}], **job)[0]["is_error"])
    assert failures == [True, False, False]


@pytest.mark.parametrize(
    "settings", [{"url": "http://lab.invalid/mcp"}, {"command": ["true"], "network": True}]
)
def test_local_only_refuses_what_can_leave_this_machine(shell, settings):
    configure(shell, **settings)
    assert "--local-only refuses" in shell.run("tools", "list", "--local-only", status=2).err
