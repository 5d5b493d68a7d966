"""The processes that read uploads, arranged so that a slow file holds up no quick one."""

from contextlib import suppress
from io import BytesIO
from pathlib import PurePath

from mirex_sms.formats.reading import is_recording
from mirex_sms.melody import Melody
from mirex_sms.web import limits
from mirex_sms.web.queues import Queue
from mirex_sms.web.trials import trial_recording
from mirex_sms.web.uploads import read_upload
from mirex_sms.web.worker import WorkerLost, Workers

_QUICK = 4  # processes; all but one start only when uploads overlap


class Readers:
    """Size alone does not tell a slow file, so a small one that takes long starts again as slow."""

    def __init__(self) -> None:
        self.quick = Workers(_QUICK, limits.SMALL_UPLOAD_SECONDS)
        self.slow = Workers(1, limits.UPLOAD_SECONDS)
        self.quick_queue = Queue(self.quick.count, limits.SMALL_UPLOADS_WAITING)
        self.slow_queue = Queue(self.slow.count)

    def read(self, data: bytes, name: str, voice: str) -> tuple[list[Melody], list[str]]:
        """`read_upload` in a worker. Raises `WorkerLost` if the file cannot be read in time."""
        if is_recording(BytesIO(data), PurePath(name).suffix.lower()):
            trial_recording()  # a reader has no time to compile
        if len(data) <= limits.SMALL_UPLOAD_BYTES:
            with self.quick_queue.turn(len(data)), suppress(WorkerLost):
                return self.quick.call(read_upload, data, name, voice)
        with self.slow_queue.turn(len(data)):
            return self.slow.call(read_upload, data, name, voice)

    def close(self) -> None:
        self.quick.close()
        self.slow.close()
