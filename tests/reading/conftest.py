import io
from pathlib import Path

import pandas as pd
import pytest

from gptraj_nb.reading import ReadError, read_tracks


@pytest.fixture
def read():
    """Read tracks from text or bytes, or from a table saved as CSV, as if from a file."""

    def read(content, **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        content = content.encode() if isinstance(content, str) else content
        return read_tracks(io.BytesIO(content), **options)

    return read


@pytest.fixture
def fixes(read):
    """The arguments that a refusal offers, each of which must lead to tracks."""

    def fixes(content, **options):
        with pytest.raises(ReadError) as caught:
            read(content, **options)
        for fix in caught.value.fixes:
            assert len(read(content, **options | fix))
        return list(caught.value.fixes)

    return fixes


@pytest.fixture
def case():
    """The content of a small invented file that imitates a public format."""
    return lambda name: (Path(__file__).parent / "cases" / name).read_bytes()
