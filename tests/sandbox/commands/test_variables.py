"""Variables that steer a provider, or the choice of one."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from pcc_common.config import Config
from pcc_sandbox.choice import Needs, choose
from support import boxes


def test_auto_goes_by_the_rates_that_the_user_set():
    def order(**needs):
        return choose(Config(None), Needs(provider="auto", **needs)).names

    os.environ.update(PCC_E2B_HOURLY_RATE="0.40", PCC_CLOUDFLARE_HOURLY_RATE="0.02")
    assert order()[-3:] == ["cloudflare", "daytona", "e2b"]
    assert order(duration=7200)[:2] == ["daytona", "e2b"]
    os.environ["PCC_BUDGET_BOX_RATES"] = '{"native": 0.05}'
    assert order()[:5] == ["docker", "nomad", "ssh", "cloudflare", "native"]


def test_a_daytona_workspace_is_the_project_that_a_login_asks_for():
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        env = {
            "DAYTONA_V2_API_URL": f"http://127.0.0.1:{server.server_port}",
            "DAYTONA_JWT_TOKEN": "dummy",
            "DAYTONA_WORKSPACE_ID": "ours",
        }
        boxes.run("create", "--provider", "daytona", env=env, status=3)
        server.shutdown()
    assert asked[0]["project_id"] == "ours"
