"""PubChem's PUG REST property tables and the RCSB's file downloads, as they are documented."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

ETHANOL = {
    "Title": "Ethanol",
    "IUPACName": "ethanol",
    "SMILES": "CCO",
    "InChIKey": "LFQSCWFLJHTTHZ-UHFFFAOYSA-N",
    "MolecularFormula": "C2H6O",
    "MolecularWeight": "46.07",
    "XLogP": -0.1,
}
COLUMNS = "id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_seq_id"
COLUMNS += " Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv auth_seq_id"
DIPEPTIDE = "data_1ABC\nloop_\n" + "".join(f"_atom_site.{name}\n" for name in COLUMNS.split())
DIPEPTIDE += "1 C CA . GLY A 1 0 0 0 1 9 1\n2 C CA . TRP A 2 3.8 0 0 1 9 2\n"


class Databases(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []  # path and form
        self.failures = []  # statuses to answer with first
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


def fault(status, code, message):
    return status, json.dumps({"Fault": {"Code": f"PUGREST.{code}", "Message": message}})


def answer(path, form):
    if path.startswith("/download/"):
        return (200, DIPEPTIDE) if path == "/download/1abc.cif" else (404, "<html>Not Found</html>")
    kind, wanted = re.fullmatch(r"/rest/pug/compound/(\w+)/property/([\w,]+)/JSON", path).groups()
    (query,) = form[kind]
    if query in ("ethanol", "702"):
        row = {"CID": 702} | {name: ETHANOL[name] for name in wanted.split(",")}
    elif kind == "name":
        return fault(404, "NotFound", "No CID found")
    elif query.count("(") != query.count(")"):
        return fault(400, "BadRequest", "Unable to standardize the given structure")
    else:
        row = {"CID": 0}
    return 200, json.dumps({"PropertyTable": {"Properties": [row]}})


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        self.server.requests.append((self.path, form))
        failures = self.server.failures
        status, body = (failures.pop(0), "<html></html>") if failures else answer(self.path, form)
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET
