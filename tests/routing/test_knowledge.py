import asyncio
import random

import pytest

from runtime.configured.knowledge import Knowledge


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "travel.md").write_text("Trains are booked by the office. 東京の会議")
    (folder / "leave.txt").write_bytes("\ufeffParental leave lasts a year.\r\nCafé".encode())
    return folder


def files(passages):
    return [each["file"] for each in passages]


@pytest.mark.parametrize(
    ("query", "found"),
    [("booking a train", "travel.md"), ("CAFE", "leave.txt"), ("東京", "travel.md")],
)
def test_the_best_passage_comes_first(folder, query, found):
    assert files(Knowledge(folder).search(query))[0] == found


def test_a_query_is_only_ever_words(folder):
    knowledge, chance = Knowledge(folder), random.Random(1)
    assert files(knowledge.search("parental NOT leave")) == ["leave.txt"]
    pieces = [*"\"'*^:(){}-+;\0\ud800“… ", "NEAR", "AND", "words"]
    for _ in range(300):
        noise = "".join(chance.choices(pieces, k=8))
        assert files(knowledge.search(f"{noise} parental")) == ["leave.txt"]


def test_nothing_outside_the_folder_or_hidden_in_it_is_read(folder, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("swordfish")
    (folder / ".env").write_text("swordfish")
    (folder / "link.txt").symlink_to(secret)
    (folder / "up").symlink_to(tmp_path)
    (folder / "scan.pdf").write_bytes(b"swordfish \xff\xfe")
    knowledge = Knowledge(folder)
    assert not knowledge.search("swordfish")
    for name in ("../secret.txt", str(secret), "link.txt", "up/secret.txt", ".env"):
        assert not knowledge.read(name, 1)


def test_a_long_document_can_be_read_whole_from_passage_to_passage(folder):
    words = [f"w{number}" for number in range(5000)]
    (folder / "long.txt").write_text(" ".join(words))
    knowledge, read = Knowledge(folder), []
    while passages := knowledge.read("long.txt", len(read) + 1):
        read += [each["text"] for each in passages]
    assert " ".join(read).split() == words


async def test_changes_to_the_folder_are_found_without_a_restart(folder):
    knowledge = Knowledge(folder)
    assert knowledge.search("trains")
    (folder / "travel.md").write_text("Ferries only.")
    (folder / "leave.txt").unlink()
    await asyncio.sleep(11)
    assert files(knowledge.search("ferry")) == ["travel.md"]
    assert not knowledge.search("trains parental")
