"""Drive a stock Firefox, which playwright cannot, by the WebDriver BiDi protocol."""

import json
import os
import subprocess
import time
from contextlib import closing, contextmanager

import websocket

PATIENCE = 180  # seconds
# It looks up no name, so none of its own background requests can leave the machine.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Tab:
    def __init__(self, socket):
        self.socket, self.errors = socket, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **parameters):
        self.socket.send(json.dumps({"id": 0, "method": method, "params": parameters}))
        while (reply := json.loads(self.socket.recv()))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, address):
        self.call("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def evaluate(self, function):
        """Call a JavaScript function, wait for it, and return its result."""
        reply = self.call(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({function})() ?? null))()",
            target={"context": self.context},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])


@contextmanager
def launched(program, profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(x)});" for name, x in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines), encoding="utf-8")
    # Firefox has an allocator of its own, and must not be given CI's.
    variables = {k: x for k, x in os.environ.items() if k not in ("LD_PRELOAD", "MALLOC_CONF")}
    variables["MOZ_REMOTE_SETTINGS_DEVTOOLS"] = "1"  # or it ignores the settings server above
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, env=variables) as process:
        try:
            server, deadline = profile / "WebDriverBiDiServer.json", time.monotonic() + PATIENCE
            while not (server.exists() and server.stat().st_size):
                assert process.poll() is None and time.monotonic() < deadline, "it did not start"
                time.sleep(0.1)
            address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(server.read_bytes()))
            options = {"timeout": PATIENCE, "suppress_origin": True, "http_no_proxy": ["*"]}
            with closing(websocket.create_connection(address, **options)) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
