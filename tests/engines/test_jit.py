"""A damaged cache of compiled kernels costs one compilation, and is then whole again."""

import numba
import pytest

from lcrlib._engines._jit import kernel


def triple(number):
    return 3 * number


def one_byte_changed(content):
    middle = len(content) // 4
    return content[:middle] + bytes([content[middle] ^ 0xFF]) + content[middle + 1 :]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"], ids=["index", "data"])
@pytest.mark.parametrize(
    "damage", [lambda content: b"", lambda content: content[:-20], one_byte_changed]
)
def test_a_damaged_cache_is_replaced(pattern, damage, tmp_path, monkeypatch):
    def was_cached():
        compiled = kernel(triple)
        assert compiled(14) == 42
        return bool(compiled.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [was_cached(), was_cached()] == [False, True]
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [was_cached(), was_cached()] == [False, True]
