"""Turns text into unit vectors. The libraries are imported on first use, since a warm run needs none of them."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from skillstream.errors import SkillstreamError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 128
"""What a request asks for is said early, and a long one would take long to encode."""
LOAD_SECONDS = 30.0
"""How long a request waits for an encoder. A download that takes longer goes on, for later requests."""
PROBE_SECONDS = 3.0
RETRY_SECONDS = 300.0
"""How long a failure to load is remembered, so that a machine with no network does not wait on every request."""
_BATCH = 64

Encoder = Callable[[Sequence[str]], "NDArray[np.float32]"]
_loads: dict[tuple[str, bool], tuple[float, Future[Encoder]]] = {}
_lock = threading.Lock()


class NoEncoder(SkillstreamError):
    """The encoder cannot be downloaded or loaded."""


def load_encoder(name: str, *, download: bool, seconds: float | None = LOAD_SECONDS) -> Encoder:
    """The sentence-transformers model of this name or folder, or with no name the default. A process loads it once."""
    with _lock:
        began, loading = _loads.get((name, download), (0.0, None))
        if loading is None or (loading.done() and loading.exception() and time.monotonic() > began + RETRY_SECONDS):
            began, loading = _loads[name, download] = time.monotonic(), Future()
            threading.Thread(target=_load, args=(name, download, loading), daemon=True).start()
    try:
        return loading.result(None if seconds is None else max(began + seconds - time.monotonic(), 0))
    except TimeoutError:
        raise NoEncoder(f"The encoder {name or DEFAULT} is still loading.") from None


def _load(name: str, download: bool, loading: Future[Encoder]) -> None:
    try:
        loading.set_result(_sentence_transformer(name, download) if name else _onnx(download))
    except Exception as error:  # the hub, the runtime and the tokenizer share no narrower class
        cause = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        loading.set_exception(NoEncoder(f"The encoder {name or DEFAULT} cannot be loaded: {cause}."))


def _fetch(repository: str, file: str, download: bool) -> str:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, file), str):
        return cached
    if not download:
        raise NoEncoder("it has not been downloaded, and only a request that may use the model downloads it")
    # The download itself retries for a long time when there is no network.
    get_hf_file_metadata(hf_hub_url(repository, file), timeout=PROBE_SECONDS)
    return hf_hub_download(repository, file)


def _onnx(download: bool) -> Encoder:
    vocabulary, weights = (_fetch(DEFAULT, file, download) for file in ("tokenizer.json", "onnx/model.onnx"))
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # more gain little on one sentence, and spin while the browser needs the cores
    session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def encode_batch(texts: Sequence[str]) -> "NDArray[np.float32]":
        tokens = tokenizer.encode_batch(list(texts)) if len(texts) > 1 else [tokenizer.encode(texts[0])]
        ids = np.array([each.ids for each in tokens], np.int64)
        mask = np.array([each.attention_mask for each in tokens], np.int64)
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})[0]
        sums = (states * mask[..., None]).sum(axis=1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)

    return lambda texts: np.concatenate([encode_batch(texts[at : at + _BATCH]) for at in range(0, len(texts), _BATCH)])


def _sentence_transformer(name: str, download: bool) -> Encoder:
    from importlib.util import find_spec

    if not find_spec("sentence_transformers"):
        raise NoEncoder("it needs the extra, so install skillstream[sentence-transformers]")
    if not Path(name).is_dir():
        _fetch(name if "/" in name else f"sentence-transformers/{name}", "config.json", download)
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, local_files_only=not download)
    return lambda texts: model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False).astype("float32")
