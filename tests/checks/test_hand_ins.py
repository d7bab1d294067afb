import io
import stat
import unicodedata
import zipfile

import pytest

from memlab.checks import grading, marking

NOTEBOOK = '{"cells": []}'


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def listed(tmp_path):
    """Why each file cannot be graded, or nothing if it can."""
    (scratch := tmp_path / "deep" / "scratch").mkdir(parents=True)

    def find(files):
        for name, content in files.items():
            (path := tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        found = grading.HandIns(scratch).under(tmp_path / "class")
        assert all(bool(x.file) != bool(x.why_not) for x in found)
        return {str(x.name): x.why_not for x in found}

    return find


def test_every_file_is_graded_or_told_why_not(listed):
    inner = zipped({"a.ipynb": NOTEBOOK, "__MACOSX/._a.ipynb": "", ".DS_Store": ""})
    course = {"Zoë/work.zip": inner, "Bo\\b.ipynb": NOTEBOOK, "Cy/": "", "Di/scan.pdf": "%PDF"}
    files = {
        "site.zip": zipped(course),
        "cut.zip": inner[:50],
        "a.ipynb.txt": NOTEBOOK,
        "a.json": NOTEBOOK,
        "a.py": "x = 1",
        "old.py": "é = 1".encode("cp1252"),
        "run.json": "{}",
        "notes.txt": "Sorry it is late",
    }
    found = listed(files)
    assert found.pop("old.py").startswith("damaged: not Python saved as UTF-8")
    assert found == {
        "a.ipynb.txt": "",
        "a.json": "",
        "a.py": "",
        "cut.zip": "damaged: File is not a zip file",
        "notes.txt": "not graded: it does not hold a notebook",
        "run.json": "not graded: it does not hold a notebook",
        "site.zip/Bo/b.ipynb": "",
        "site.zip/Cy": "not graded: it is empty",
        "site.zip/Di/scan.pdf": "not graded: it is not a notebook, a .py file or a .zip file",
        "site.zip/Zoë/work.zip/a.ipynb": "",
    }


def test_an_unsafe_path_is_refused_and_the_rest_are_graded(listed, tmp_path):
    link = zipfile.ZipInfo("link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    unsafe = ["../../out.ipynb", "a/../../out.ipynb", "..\\out.ipynb", "C:/out.ipynb", link]
    unsafe += [str(tmp_path / "out.ipynb")]
    found = listed({"a.zip": zipped(dict.fromkeys([*unsafe, "fine.ipynb"], NOTEBOOK))})
    assert found.pop("a.zip/fine.ipynb") == ""
    assert [why.split(":")[0] for why in found.values()] == ["refused"] * len(unsafe)
    assert not list(tmp_path.rglob("out.ipynb"))


def test_a_second_file_of_one_name_does_not_replace_the_first(listed):
    found = listed({"a.zip": zipped({"a/b.ipynb": NOTEBOOK, "a\\b.ipynb": "damaged"})})
    assert list(found.values()) == ["refused: the zip file has another of this name", ""]


@pytest.mark.parametrize(
    ("limit", "files"),
    [
        ("MOST_UNPACKED_MEGABYTES", {"a.ipynb": " " * 4_000_000}),
        ("MOST_UNPACKED_FILES", dict.fromkeys("abcd", "")),
    ],
)
def test_an_oversized_archive_is_not_unpacked(listed, monkeypatch, tmp_path, limit, files):
    monkeypatch.setattr(grading, limit, 3)
    assert listed({"a.zip": zipped(files)})["a.zip"].startswith("too large: zip files may unpack")
    assert not [x for x in (tmp_path / "deep").rglob("*") if x.is_file()]


def test_archives_inside_archives_end(listed):
    content = NOTEBOOK
    for _ in range(5):
        content = zipped({"a.zip": content})
    assert listed({"a.zip": content}) == {
        "a.zip/" * 3 + "a.zip": "refused: zip files may be 3 deep"
    }


def test_a_name_from_a_mac_keeps_its_accents(listed):
    name = unicodedata.normalize("NFD", "Élève").encode()  # and no flag says that it is UTF-8
    content = zipped({"#" * len(name) + "/a.ipynb": NOTEBOOK}).replace(b"#" * len(name), name)
    assert listed({"a.zip": content}) == {"a.zip/Élève/a.ipynb": ""}


def test_an_entry_that_cannot_be_decompressed_costs_only_its_row(listed):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("a.ipynb", NOTEBOOK * 9, zipfile.ZIP_LZMA)
        archive.writestr("b.ipynb", NOTEBOOK)
    found = listed({"a.zip": content.getvalue()[:41] + b"\xff" * 9 + content.getvalue()[50:]})
    assert [why.split(":")[0] for why in found.values()] == ["damaged", ""]


def test_only_the_files_around_it_that_a_notebook_names_are_its_helpers(tmp_path):
    files = {
        "course/mine.py": "from_notebook('../03-ppo.ipynb')  # in the folder course",
        "03-ppo.ipynb.txt": '{"cells": [{"cell_type": "code", "source": "import tools"}]}',
        "tools.py": "",
        "course/someone else.ipynb": NOTEBOOK,
    }
    (tmp_path / "course").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    places = [x.as_posix() for x in marking.with_helpers(tmp_path / "course/mine.py")]
    assert places == ["mine.py", "../03-ppo.ipynb", "../tools.py"]
