import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Smooth random pictures of several shapes, in a folder for each class."""
    rng, root = np.random.default_rng(0), tmp_path_factory.mktemp("data") / "test"
    for name in ("bird", "cat", "dog"):
        (root / name).mkdir(parents=True)
        for number, size in enumerate([(301, 260), (260, 343), (280, 280)]):
            coarse = Image.fromarray(rng.integers(256, size=(6, 6, 3), dtype=np.uint8))
            coarse.resize(size, Image.Resampling.BICUBIC).save(root / name / f"{number}.jpg")
    return root
