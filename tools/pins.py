"""Writes the table of NVIDIA's wheels: `pins.py INDEX [INDEX ...]`, from the workspace's root.

Each index adds its SHA-256 of each file, since a few wheels differ between indexes. Hashes that the table already has
for a file are kept.
"""

import json
import re
import sys
import urllib.request
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin

TABLE = Path("crates/cuprous-cuda/src/toolkit/wheels.txt")

# For CUDA 11, 12 and 13. Later cuDNNs for 12 lack Maxwell, Pascal and Volta, and some later cuBLASes lack Windows.
VERSIONS = {
    "nvjitlink": (None, "12.9.86", "13.0.88"),
    "nvrtc": ("11.8.89", "12.9.86", "13.0.88"),
    "cublas": ("11.11.3.6", "12.9.1.4", "13.1.0.3"),
    "cusparse": ("11.7.5.86", "12.5.10.65", "12.6.3.3"),
    "cusolver": ("11.4.1.48", "11.7.5.82", "12.0.4.66"),
    "cufft": ("10.9.0.58", "11.4.1.4", "12.0.0.61"),
    "curand": ("10.3.0.86", "10.3.10.19", "10.4.0.35"),
    "cupti": ("11.8.87", "12.9.79", "13.0.85"),
    "cudnn": ("9.10.2.21", "9.10.2.21", "9.13.1.26"),
    "nccl": ("2.21.5", "2.27.7", "2.28.9"),
}
PLATFORMS = {"linux-x86_64": "_x86_64.whl", "linux-aarch64": "_aarch64.whl", "windows-x86_64": "-win_amd64.whl"}


def project(library, cuda):
    name = f"nvidia-cuda-{library}" if library in ("nvrtc", "cupti") else f"nvidia-{library}"
    return name if cuda == 13 and library not in ("cudnn", "nccl") else f"{name}-cu{cuda}"


class File(NamedTuple):
    name: str
    sha256: str
    url: str


def files(index, name):
    """Each file of the project."""
    accepted = "application/vnd.pypi.simple.v1+json, text/html;q=0.5"
    with urllib.request.urlopen(urllib.request.Request(f"{index.rstrip('/')}/{name}/", headers={"Accept": accepted})) as page:
        text = page.read().decode()
    if text.startswith("{"):
        found = [(file["filename"], file["hashes"]["sha256"], file["url"]) for file in json.loads(text)["files"]]
    else:
        found = [(name, digest, link) for link, name, digest in re.findall(r'"([^"]*?([\w.-]+\.whl))#sha256=(\w+)', text)]
    return [File(name, digest, urljoin(page.url, link)) for name, digest, link in found]


def main(*indexes):
    known = [line.split() for line in TABLE.read_text().splitlines()] if TABLE.exists() else []
    hashes = {row[3]: set(row[4:]) for row in known}
    rows = []
    for library, versions in VERSIONS.items():
        for cuda, version in zip((11, 12, 13), versions):
            listed = [file for index in indexes for file in files(index, project(library, cuda))] if version else []
            for platform, ending in PLATFORMS.items():
                # An index may have only one of several builds.
                for name in sorted({file.name for file in listed if f"-{version}-" in file.name and file.name.endswith(ending)}):
                    own = hashes.get(name, set()) | {file.sha256 for file in listed if file.name == name}
                    rows.append(" ".join([library, str(cuda), platform, name, *sorted(own)]))
    TABLE.write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
