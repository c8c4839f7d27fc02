import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).parents[3]
CLOUD_INIT = ROOT / "deploy/cloud-init.yaml"


def test_cloud_init_runs_an_install_script_that_exists_and_parses():
    assert CLOUD_INIT.read_text().startswith("#cloud-config\n")
    (command,) = yaml.safe_load(CLOUD_INIT.read_text())["runcmd"]
    script = ROOT / command.split()[-1].removeprefix("/opt/solvent/source/")
    assert os.access(script, os.X_OK)
    subprocess.run(["bash", "-n", script], check=True)


@pytest.mark.large
def test_cloud_init_matches_its_own_schema(tmp_path):
    """The package is only unpacked: installed, it could reconfigure this machine at the next boot."""
    subprocess.run("apt-get download cloud-init && dpkg-deb -x *.deb .", shell=True, cwd=tmp_path, check=True)
    schema = json.loads(next(tmp_path.rglob("schema-cloud-config-v1.json")).read_text())
    document = yaml.safe_load(CLOUD_INIT.read_text())
    jsonschema.Draft4Validator(schema).validate(document)
    assert document.keys() <= {key for part in schema["$defs"].values() for key in part.get("properties", ())}


@pytest.mark.large
def test_every_dependency_has_an_aarch64_wheel():
    subprocess.run([ROOT / "scripts/check-wheels"], check=True)
