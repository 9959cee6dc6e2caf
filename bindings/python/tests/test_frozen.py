"""Every name and parameter of a release is still there."""

from support import REPOSITORY
from surface import surface


def test_released_names_remain():
    releases = list(REPOSITORY.glob("tests/abi/*/python-names"))
    assert releases
    for release in releases:
        assert set(release.read_text().splitlines()) - set(surface()) == set()
