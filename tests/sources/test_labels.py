import unicodedata

import pytest

from synsight.errors import SynsightError
from synsight.sources import tables, text
from synsight.sources.images import read_images
from synsight.sources.records import Photo
from synsight.sources.tables import MAX_LINE

HEADER = "image,scene,objects,split\n"
ROWS = 'in/a.jpg,café,"table|palm, palm tree",train\nin/b.jpg,NA,,val\nin/007.jpg,½,car,\n'
CLEAN = HEADER + ROWS
PHOTOS = [
    Photo("in/a.jpg", "café", ("palm, palm tree", "table"), split="train"),
    Photo("in/b.jpg", "NA", (), split="val"),
    Photo("in/007.jpg", "½", ("car",)),
]


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"{delimiter} palm", ", palm")


SAVED = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": delimited("\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "semicolons": delimited(";"),
    "sep line": "sep=;\n" + delimited(";"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "other headings": "File_Name, CLASS ,Tags,Set\n" + ROWS,
    "title and empty rows": "My labels,,,\n,,,\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "backslashes": CLEAN.replace("in/", ".\\in\\"),
    "another machine's paths": CLEAN.replace("in/", "C:\\Users\\me\\IN\\"),
    "bare stems": CLEAN.replace("in/", "").replace(".jpg", ""),
    "joined files": CLEAN + "\ufeff" + CLEAN,
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "long split names": CLEAN.replace("train", "Training").replace("val", "VALIDATION"),
}


@pytest.fixture
def read(write):
    for photo in PHOTOS:
        write(photo.path)
    return lambda content: read_images(write("labels.csv", content))


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, way, tmp_path):
    collection = read(SAVED[way])
    assert (collection.photos, collection.root, collection.notes) == (PHOTOS, tmp_path.resolve(), [])


@pytest.mark.parametrize("name", ["½", "℃", "✅", "кухня", 'a "b" `c`', "<script>", "=1+1", "null", "007"])
def test_a_label_stays_as_written(read, name):
    assert read(f"image,scene\nin/a.jpg,{name}\n").photos[0].label == name


@pytest.mark.parametrize("cell", ["car | road", "car;road", '"car, road"', "\"['car', 'road']\""])
def test_objects_are_split_at_the_mark_that_the_table_uses(read, cell):
    assert read(f"image,objects\nin/a.jpg,{cell}\n").photos[0].objects == ("car", "road")


def test_one_object_a_row_keeps_the_commas_in_names(read):
    photos = read('image,object\nin/a.jpg,"palm, palm tree"\nin/a.jpg,sky\n').photos
    assert photos == [Photo("in/a.jpg", objects=("palm, palm tree", "sky"))]


def test_names_that_differ_in_letter_case_are_one(read):
    collection = read("image,scene\nin/a.jpg,Kitchen\nin/b.jpg,kitchen\nin/007.jpg,kitchen\n")
    assert {photo.label for photo in collection.photos} == {"kitchen"}
    assert "Kitchen as kitchen" in collection.notes[0]


def test_a_class_name_is_preferred_to_its_number(read):
    assert read("image,label,class_name\nin/a.jpg,3,cat\n").photos[0].label == "cat"


def test_a_missing_image_is_kept_and_a_total_row_is_not(read):
    collection = read("image,scene\nin/gone.jpg,bar\nTotal,1\n")
    assert collection.photos == [Photo("in/gone.jpg", "bar")]
    assert "line 3" in collection.notes[0]


def test_a_table_with_no_label_column_says_so(read):
    assert "labels nothing" in read("image,caption\nin/a.jpg,A bar.\n").notes[0]


@pytest.mark.parametrize("top", ["", "pic,room\n", "Images\n\nExported,today\npic,room\n"])
def test_the_only_other_column_is_the_class_under_any_header_or_none(read, top):
    assert read(f"{top}gone,photo\na,bar\nb,photo\n").photos == [
        Photo("in/a.jpg", "bar"),
        Photo("in/b.jpg", "photo"),
    ]


def test_empty_rows_take_no_memory_each_and_are_limited(write, monkeypatch):
    file = write("empty.csv", ",,,\r\n" * 1000)
    assert len(set(map(id, tables.read_lines(file)))) == 1
    monkeypatch.setattr(tables, "MAX_EMPTY_LINES", 999)
    with pytest.raises(SynsightError, match="limit of 999 empty rows"):
        tables.read_lines(file)


def test_the_root_holds_images_beside_the_tables_folder(write, tmp_path):
    write("photos/a.jpg")
    collection = read_images(write("tables/labels.csv", "image,scene\n../photos/a.jpg,bar\n"))
    assert (collection.root, collection.photos[0].path) == (tmp_path.resolve(), "photos/a.jpg")


FAULTS = {
    "--image-column": "room,floor\nbar,1\n",
    "names no image": HEADER,
    "line 2: 3 cells under 2 headings": "image,scene\nin/a.jpg,bar,pub\n",
    "line 2: a quote is never closed": 'image,scene\nin/a.jpg,"bar\nin/b.jpg,pub\n',
    "line 3: in/a.jpg is 'pub' here and 'bar' above": "image,scene\nin/a.jpg,bar\nin/a.jpg,pub\n",
    "line 2: the split is 'trian'": "image,split\nin/a.jpg,trian\n",
    "line 2: over the limit": "image\n" + "a" * (MAX_LINE + 1),
    "not a text file": b"PK\x03\x04\x14\x00\x00\x00",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(read, message):
    with pytest.raises(SynsightError, match=message):
        read(FAULTS[message])


def test_a_name_in_two_folders_is_not_guessed(read, write):
    write("out/a.jpg")
    with pytest.raises(SynsightError, match=r"a\.jpg may be in/a\.jpg, out/a\.jpg"):
        read("image,scene\na.jpg,bar\n")


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 10)
    with pytest.raises(SynsightError, match="over the limit"):
        read(CLEAN)
