"""The package outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess

import pytest

from tests.processes import ROOT, finish, start

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_copy_trains_with_its_own_recipes(source, tmp_path):
    project, site = tmp_path / "project", tmp_path / "site"
    for name in ("vat_nmt_plugin", "configs"):
        shutil.copytree(ROOT / name, project / name)
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, project)
    offline = ("--no-deps", "--no-build-isolation", "--no-index")
    if source == "wheel":
        finish(start("python", "-m", "pip", "wheel", *offline, "-w", tmp_path, project))
        (package,) = tmp_path.glob("*.whl")
    else:
        git = ["git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in ("init -q", "add .", "commit -qm test"):
            subprocess.run([*git, *step.split()], check=True)
        package = f"git+{project.as_uri()}"
    finish(start("python", "-m", "pip", "install", *offline, "--target", site, package))
    shutil.rmtree(project)

    def vat_nmt(command):
        env = os.environ | {"PYTHONPATH": str(site)}
        return finish(start(site / "bin/vat-nmt", command, cwd=tmp_path, env=env))[0]

    assert (site / "vat_nmt_plugin/evaluation/report/page.html.jinja").exists()
    assert list(site.glob("vat_nmt_plugin/configs/studies/*.yaml"))
    assert vat_nmt("path").strip() == str(site / "vat_nmt_plugin")
    assert vat_nmt("doctor").endswith("train and translate: ok\n")
