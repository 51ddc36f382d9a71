"""Takes NVIDIA's headers for CUDA 11, 12 and 13 out of its wheels: `headers.py INDEX FOLDER`.

They land in FOLDER/11, FOLDER/12 and FOLDER/13. Range requests read a few megabytes of the 5 GB of wheels.
"""

import io
import shutil
import sys
import urllib.request
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pins import VERSIONS, files, project

LIBRARIES = ("cublas", "cusparse", "cusolver", "cufft", "curand", "cudnn", "cupti", "nccl")

# The driver's headers, and those that the libraries' include.
SUPPORT = {
    11: {"nvidia-cuda-runtime-cu11": "11.8.89", "nvidia-cuda-nvcc-cu11": "11.8.89"},
    12: {"nvidia-cuda-runtime-cu12": "12.9.79", "nvidia-cuda-nvcc-cu12": "12.9.86", "nvidia-cuda-cccl-cu12": "12.9.27"},
    13: {"nvidia-cuda-runtime": "13.0.96", "nvidia-cuda-crt": "13.0.88", "nvidia-cuda-cccl": "13.0.85"},
}


class Remote(io.RawIOBase):
    """A file on a web server."""

    def __init__(self, url):
        self.url, self.position = url, 0
        with self.request(0, 1) as reply:
            self.size = int(reply.headers["Content-Range"].rpartition("/")[2])

    def request(self, start, end):
        return urllib.request.urlopen(urllib.request.Request(self.url, headers={"Range": f"bytes={start}-{end - 1}"}))

    def readable(self):
        return True

    def seekable(self):
        return True

    def seek(self, offset, whence=0):
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer):
        end = min(self.position + len(buffer), self.size)
        if end <= self.position:
            return 0
        with self.request(self.position, end) as reply:
            data = reply.read()
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def extract(index, name, version, folder):
    url = next(file.url for file in files(index, name) if f"-{version}-" in file.name and file.name.endswith("_x86_64.whl"))
    with zipfile.ZipFile(io.BufferedReader(Remote(url), 1 << 20)) as wheel:
        for member in wheel.namelist():
            path = member.partition("/include/")[2]
            # The folders that are left out hold C++.
            if path and not path.endswith("/") and ("/" not in path or path.startswith(("crt/", "nv/"))) and ".." not in path:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(wheel.read(member))


def main(index, root):
    for column, cuda in enumerate(SUPPORT):
        folder, partial = Path(root, str(cuda)), Path(root, "partial")
        wheels = SUPPORT[cuda] | {project(library, cuda): VERSIONS[library][column] for library in LIBRARIES}
        if not (folder / "wheels").exists() or (folder / "wheels").read_text() != repr(wheels):
            for old in folder, partial:
                shutil.rmtree(old, ignore_errors=True)
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda name: extract(index, name, wheels[name], partial), wheels))
            (partial / "wheels").write_text(repr(wheels))
            partial.rename(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
