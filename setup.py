"""Ships the top-level configs/ inside the package. Everything else is in pyproject.toml."""

from setuptools import find_packages, setup

GROUPS = ("hydra", "labelling", "recipes", "sizes", "studies")
CONFIG_FOLDERS = ("configs", *(f"configs/{group}" for group in GROUPS))
config_packages = {f"vat_nmt_plugin.{path.replace('/', '.')}": path for path in CONFIG_FOLDERS}

setup(
    packages=[*find_packages(include=["vat_nmt_plugin*"]), *config_packages],
    package_dir=config_packages,
    package_data={package: ["*.yaml"] for package in config_packages}
    | {"vat_nmt_plugin": ["py.typed"]}
    | {f"vat_nmt_plugin.{name}": ["*.jinja"] for name in ("evaluation.report", "pipeline")},
)
