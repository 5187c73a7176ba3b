"""The checksums that others have published for the archives of known corpora."""

from pathlib import Path

from ..errors import UserError
from ..storage.files import hash_files

# SHA-256 from TensorFlow Datasets, and MD5 from sacreBLEU and torchtext.
_PUBLISHED = {
    "training-parallel-europarl-v7.tgz": (
        "0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7"
    ),
    "training-parallel-commoncrawl.tgz": (
        "c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5"
    ),
    "training-parallel-nc-v9.tgz": (
        "cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485"
    ),
    "training-parallel-un.tgz": (
        "29141b5c1eba149a94f7a59d3b1a834b2e47fe0f8758d68dcd77a3d3f497ee47"
    ),
    "training-giga-fren.tar": ("3ff8319f6919393520559bfbc7ad6a747ec81b3abc7be9993b338d4b017b4d9a"),
    "test-full.tgz": "a8cd784e006feb32ac6f3d9ec7eb389a",
    "2016-01.tgz": "c393ed3fc2a1b0f004b3331043f615ae",
}
_MD5_DIGITS = 32


def check_download(file: Path, path: Path) -> None:
    """`file` was downloaded to become `path`. One that differs is kept under another name."""
    published = _PUBLISHED.get(path.name)
    if not published:
        return
    algorithm = "md5" if len(published) == _MD5_DIGITS else "sha256"
    found = hash_files(algorithm, file)
    if found != published:
        kept = file.replace(path.with_name(f"{path.name}.unverified"))
        raise UserError(
            f"{kept}: its {algorithm} is {found}, but {published} is published. "
            "That checksum has never been tried against a download, so either may be wrong. Run "
            f"the command again to fetch the file anew, or rename it to {path.name} if you trust it"
        )
