"""Look-ups, against a mock on loopback that the configuration names before any call."""

import json

import pytest
from mocks.databases import Databases
from tool_client import Session, run_job


@pytest.fixture
def services(shell):
    server = Databases()
    urls = f'pubchem_url = "{server.url}/rest/pug"\npdb_url = "{server.url}/download/"\n'
    shell.write("orrery.toml", f"[tools]\n{urls}")
    shell.write("allowed.toml", f"[tools]\n{urls}lookups = true\n")
    yield server
    server.close()


@pytest.fixture
def online(shell, services):
    with Session(shell, "--allow-lookups") as session:
        yield session


def test_lookups_are_off_until_the_user_allows_them(shell, services):
    def offered(*flags):
        return {tool["name"] for tool in shell.run("tools", "list", "--json", *flags).json}

    assert offered("--allow-lookups") - offered() == {"pubchem_lookup", "pdb_fetch"}
    assert offered("--config", "allowed.toml") == offered("--allow-lookups")
    call = ["tools", "call", "pdb_fetch", json.dumps({"id": "1abc"})]
    assert "--allow-lookups" in shell.run(*call, status=2).err
    for allowing in (["--allow-lookups"], ["--config", "allowed.toml"]):
        assert "--local-only refuses" in shell.run(*call, *allowing, "--local-only", status=2).err
    assert not services.requests


def test_what_is_fetched_feeds_other_tools(online):
    online.value("pdb_fetch", id="1ABC")
    assert online.value("structure_composition", structure="$r1.structure")["proteins"] == {
        "A": "GW"
    }
    found = online.value("pubchem_lookup", query="ethanol")
    assert (found["cid"], found["smiles"], found["molar_mass"]) == (702, "CCO", 46.07)
    assert online.value("molar_mass", formula="$r3.formula")["molar_mass"] == pytest.approx(
        46.07, 1e-3
    )


def test_a_fetched_smiles_feeds_the_molecule_tools(online):
    online.value("pubchem_lookup", query="702", by="cid")
    assert online.value("parse_smiles", smiles="$r1.smiles")["formula"] == "C2H6O"


def test_other_tools_still_have_no_network(shell, services):
    url = f"{services.url}/download/1abc.cif"
    code = f"import urllib.request\ndef fetch():\n    urllib.request.urlopen({url!r})\n"
    with Session(shell, "--allow-lookups", "--toolkit", shell.write("lab.py", code)) as tools:
        assert tools.error("fetch")
    assert not services.requests


def test_a_query_stays_text_and_refusals_are_explained(online, services):
    name = "α-D/glucose 5% & co?x=1#+"
    assert "no compound" in online.error("pubchem_lookup", query=name)
    assert services.requests[0][1] == {"name": [name]}
    assert "no compound" in online.error("pubchem_lookup", query="F/C=C\\[Xe]", by="smiles")
    assert "Unable to standardize" in online.error("pubchem_lookup", query="C(", by="smiles")
    assert "no entry 9zzz" in online.error("pdb_fetch", id="9ZZZ")
    assert "not a PDB ID" in online.error("pdb_fetch", id="../x")
    assert len(services.requests) == 4


def test_replies_replay_offline_and_failures_are_not_kept(shell, services):
    settings = (shell.folder / "allowed.toml").read_text().removeprefix("[tools]")
    job = {"store": "store", "configuration": settings}
    calls = [["pubchem_lookup", {"query": "ethanol"}], ["pdb_fetch", {"id": "1abc"}]]
    services.failures = [302, 200, 503]
    (failed,) = run_job(shell, calls[0], **job)
    assert failed["is_error"] and "busy (HTTP 503)" in failed["text"]
    first = run_job(shell, *calls, **job)
    assert first[0]["value"]["smiles"] == "CCO"
    services.close()
    later = ["structure_composition", {"structure": "$r2.structure"}]
    *replayed, composition = run_job(shell, *calls, later, **job)
    assert replayed == first and composition["value"]["atoms"] == 2
    assert len(services.requests) == 5
