"""The shop export in the docs' examples can be made again."""

import shop


def test_fixture_is_what_the_generator_makes():
    assert {path.name: path.read_bytes() for path in shop.FOLDER.iterdir()} == shop.files()
