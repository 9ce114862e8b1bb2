import unicodedata

import pytest

from lcrlib.course._roster import Student, read_roster

NAMES = ["Zoë O'Neil", "José Núñez", "Ann Lee"]
CLEAN = "Name\n" + "\n".join(NAMES) + "\n"
SPLIT = "FIRST NAME;Last_name;Group\nZoë;O'Neil;1,5\nJosé;Núñez;2\nAnn;Lee;\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "class.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(path)[0]

    return read


@pytest.mark.parametrize(
    "content",
    [
        *(
            CLEAN.encode(e)
            for e in ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]
        ),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,\n"),
        CLEAN.replace("Name", " student "),
        CLEAN.replace(" ", "\u00a0 "),
        CLEAN + "Total: 3\n",
        unicodedata.normalize("NFD", CLEAN),
        "Probability 101, autumn\n\n" + CLEAN,
        f"```\n{CLEAN}```\n",
        CLEAN.replace("Lee", "L\0ee"),
        SPLIT,
        "sep=;\n" + SPLIT,
        "Name:;Probability 101\n" + SPLIT,
        SPLIT.replace(";", "\t").encode("utf-16"),
        'Surname,Name\n"O\'Neil", "Zoë"\nNúñez,José\nLee,Ann',
        "Student,Mark\n  Points Possible,10\nZoë O'Neil,1\nJosé Núñez\nAnn Lee,\n",
    ],
)
def test_exports_read_as_the_clean_file(read, content):
    assert read(content) == [Student(name) for name in NAMES]


def test_last_comma_first_is_the_same_person(read):
    for content in ['Student,Group\n"LEE, Ann",1\n', "Student\nLee, Ann\n"]:
        assert [s.identity for s in read(content)] == [Student("Ann Lee").identity]


def test_an_id_may_begin_with_a_hash(read):
    assert read("OrgDefinedId,Last Name,First Name\n#12,Lee,Ann\n") == [("Ann Lee", "#12")]


def test_ids_part_namesakes_and_merge_repeats(read):
    assert read("Name,ID\n李明,007\n李明,8.0\n李明,007\n") == [("李明", "007"), ("李明", "8")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no column is headed Name"),
        ("Ann Lee\nBo Wu\n", "no column is headed Name"),
        ("Name\n\n", "no students"),
        ("Name\nAnn Lee\nBo Wu\nann lee\n", "repeated, on lines 2 and 4"),
        ("Name,ID\nAnn,1\n,2\n", "line 3 has no name"),
        ("Name,ID\nLee, Ann,1\n", "line 2 has more cells"),
        ('Name,ID\n"Ann,1\nBo,2\n', "line 2 opens a quotation mark"),
        ("Name,name\nAnn,Bo\n", "two columns"),
        (b"PK\x03\x04rest", "Save it as CSV"),
        (b"Name\n\x81\x8d", "encoding"),
    ],
)
def test_an_unclear_roster_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)
