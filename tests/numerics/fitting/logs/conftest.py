import json

import pytest


@pytest.fixture
def file(tmp_path):
    def write(text, name="log.csv"):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
        return tmp_path / name

    return write
