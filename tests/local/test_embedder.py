from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from handraise.core.errors import ConfigError, ModelFailure
from handraise.models.local.embedder import DIMENSIONS, FILES, FOLDER_SETTING, Embedder, embedder, partly_read

TEXTS = ["Where is my parcel?", "My package has not arrived", "How long should I boil an egg?", "", "🙂"]


def test_texts_become_unit_vectors_that_are_near_for_one_meaning():
    vectors = embedder().embed(TEXTS)

    assert vectors.shape == (len(TEXTS), DIMENSIONS)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    assert vectors[0] @ vectors[1] > 0.5 > 0.2 > vectors[0] @ vectors[2]
    assert embedder().embed([]).shape == (0, DIMENSIONS)


def test_a_vector_is_the_same_in_a_batch_alone_and_from_any_thread():
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(lambda text: embedder().embed([text])[0], TEXTS))

    assert np.allclose(embedder().embed(TEXTS), alone, atol=1e-5)


def test_the_end_of_a_text_counts_beyond_the_models_window():
    opening = "The weather was mild and we walked by the river. " * 24
    ending = "My parcel is lost and the courier cannot find the package. " * 3

    without, whole, parcel = embedder().embed([opening, opening + ending, TEXTS[0]])

    assert whole @ parcel > without @ parcel + 0.2


def test_a_text_that_was_not_read_whole_is_marked():
    texts = ["Where is my parcel?", "parcel " * 1100, "parcel" + " " * 20_000, "ᚠᚢᚦ ᏣᎳᎩ ꦗꦮ"]

    assert partly_read(embedder().embed(texts)).tolist() == [False, True, True, True]


def test_a_folder_that_lacks_the_model_says_how_to_fill_it(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_SETTING, str(tmp_path))

    with pytest.raises(ConfigError, match=r"has no tokenizer\.json.*hf download"):
        embedder().embed(["Hello"])


def test_damaged_files_are_named_as_the_cause(tmp_path):
    (tmp_path / "onnx").mkdir()
    for name in FILES:
        (tmp_path / name).write_text("<html>")

    with pytest.raises(ConfigError, match="cannot be loaded"):
        Embedder(tmp_path).embed(["Hello"])


def test_a_failed_download_is_retried_and_names_the_way_round(monkeypatch):
    def offline(*args, **kwargs):
        raise OSError("no route to host")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *args, **kwargs: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)

    with pytest.raises(ModelFailure, match=f"no route to host.*{FOLDER_SETTING}") as raised:
        Embedder().embed(["Hello"])
    assert raised.value.retryable
