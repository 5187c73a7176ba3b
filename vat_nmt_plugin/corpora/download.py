"""Downloads that resume, and that never leave a wrong file under the right name."""

import logging
from pathlib import Path

import certifi
import pycurl
from filelock import FileLock
from tqdm import tqdm

from ..errors import UserError
from .archives import is_web_page
from .checksums import check_download

logger = logging.getLogger(__name__)

_CUT = (
    pycurl.E_PARTIAL_FILE,
    pycurl.E_RECV_ERROR,
    pycurl.E_OPERATION_TIMEDOUT,
    pycurl.E_GOT_NOTHING,
)
_ATTEMPTS = 5
_OPTIONS = {
    pycurl.FOLLOWLOCATION: True,
    pycurl.MAXREDIRS: 10,
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.FAILONERROR: True,
    pycurl.CAINFO: certifi.where(),
    pycurl.CONNECTTIMEOUT: 30,
    pycurl.LOW_SPEED_LIMIT: 1,
    pycurl.LOW_SPEED_TIME: 60,
    pycurl.NOPROGRESS: False,
}


def download(url: str, path: Path) -> Path:
    """Fetch `url` to `path`, unless that exists. A cut transfer goes on from `path`.part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.part")
    with FileLock(path.parent / ".lock"):
        if path.exists():
            return path
        logger.info("downloading %s", url)
        mend = f"run the command again, or get the file yourself and put it at {path}"
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                _transfer(url, part)
                break
            except pycurl.error as error:
                code, cause = error.args
                if code == pycurl.E_ABORTED_BY_CALLBACK:
                    raise KeyboardInterrupt from None
                if code == pycurl.E_RANGE_ERROR or not part.stat().st_size:
                    part.unlink()  # the server cannot resume, or there is nothing to resume
                if attempt == _ATTEMPTS or code not in (*_CUT, pycurl.E_RANGE_ERROR):
                    raise UserError(f"{url}: {cause}; {mend}") from None
        if is_web_page(part):
            part.unlink()
            raise UserError(f"{url}: the server sent a web page instead of the file; {mend}")
        check_download(part, path)
        return part.replace(path)


def _transfer(url: str, part: Path) -> None:
    with part.open("ab") as sink:
        start = sink.tell()
        with tqdm(desc=part.stem, initial=start, unit="B", unit_scale=True, disable=None) as bar:

            def show(expected: int, received: int, *_uploads: int) -> None:
                bar.total = start + expected if expected else None
                bar.update(start + received - bar.n)

            curl = pycurl.Curl()
            own = {pycurl.URL: url, pycurl.WRITEDATA: sink, pycurl.XFERINFOFUNCTION: show}
            for option, value in {**_OPTIONS, **own, pycurl.RESUME_FROM_LARGE: start}.items():
                curl.setopt(option, value)
            try:
                curl.perform()
            finally:
                curl.close()
