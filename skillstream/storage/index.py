"""A faiss index of texts. Its file only saves time: delete it and the texts are encoded again."""

from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

import faiss
import numpy as np

from skillstream.storage.encoders import Encoder


class VectorIndex:
    """A vector's id is its text's hash, so a file from any moment or process is a sound place to start from."""

    def __init__(self, path: Path, encode: Encoder, texts: Sequence[str]) -> None:
        self._encode = encode
        self._places = {_id(text): at for at, text in enumerate(texts)}
        self._index = _read(path, encode(["text"]).shape[1])
        stored = set(faiss.vector_to_array(self._index.id_map).tolist())
        if gone := stored - self._places.keys():
            self._index.remove_ids(faiss.IDSelectorBatch(np.array(list(gone), np.int64)))
        # Texts of like length share a batch, which spares padding.
        if new := sorted(self._places.keys() - stored, key=lambda id: len(texts[self._places[id]])):
            self._index.add_with_ids(encode([texts[self._places[id]] for id in new]), np.array(new, np.int64))
        if gone or new:
            self._write(path)

    def nearest(self, request: str, count: int) -> dict[int, float]:
        """The cosine similarity of the nearest texts, by their place."""
        faiss.omp_set_num_threads(1)  # one query gains nothing from more, and they spin once it is done
        scores, ids = self._index.search(self._encode([request]), count)
        return {
            self._places[id]: score for id, score in zip(ids[0].tolist(), scores[0].tolist(), strict=True) if id >= 0
        }

    def _write(self, path: Path) -> None:
        data = faiss.serialize_index(self._index).tobytes()
        draft = path.with_suffix(f".{uuid4().hex}")
        with suppress(OSError):  # a full disk costs the next process some time, and this one nothing
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(data + sha256(data).digest())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


def _id(text: str) -> int:
    return int.from_bytes(sha256(text.encode()).digest()[:7])


def _read(path: Path, dimensions: int) -> faiss.IndexIDMap:
    with suppress(OSError, RuntimeError):
        stored = path.read_bytes()
        data, digest = stored[: -sha256().digest_size], stored[-sha256().digest_size :]
        # faiss trusts the sizes in a file, so a damaged one must not reach it.
        if sha256(data).digest() == digest:
            index = faiss.deserialize_index(np.frombuffer(data, np.uint8))
            if isinstance(index, faiss.IndexIDMap) and index.d == dimensions:
                return index
    return faiss.IndexIDMap(faiss.IndexFlatIP(dimensions))
