"""The scans agree with Python's own, wherever the blocks end."""

import numpy as np
import pytest

from glasstree.files.formats import byte_scans


@pytest.mark.parametrize("seed", range(20))
def test_scans_agree_with_bytes(seed, saved, monkeypatch):
    monkeypatch.setattr(byte_scans, "_IN_CACHE", 3)
    monkeypatch.setattr(byte_scans, "_WINDOW", 8)
    data = bytes(np.random.default_rng(seed).choice(list(b'"NA"NA"NA\xe9'), 2 * seed).tolist())
    for given in data, saved(data):
        assert byte_scans.count(given, "N", seed // 2, seed) == data.count(b"N", seed // 2, seed)
        assert byte_scans.holds(given, b'"NA') == (b'"NA' in data)
    assert byte_scans.first_beyond_ascii(given) == (data.find(0xE9) if 0xE9 in data else None)
