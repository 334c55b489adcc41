import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of real faces and lists that the project may not carry."""
    folder = Path(os.environ.get("FACEREC_SHARED", ROOT.parent / "shared"))
    if not (folder / "faces").is_dir():
        pytest.skip("needs the London, CMU and ORL faces and the FRGC lists: set FACEREC_SHARED to their folder")
    return folder.resolve()
