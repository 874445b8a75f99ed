"""Data sets in the forms that they are published in."""

import json

import pytest

from synsight.errors import SynsightError
from synsight.sources.columns import Choices
from synsight.sources.images import read_images
from synsight.sources.records import Hint

CAT, DOG = ("cat", None, None), ("dog", None, None)


def coco(*names, category="cat"):
    return json.dumps(
        {
            "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
            "annotations": [{"image_id": 0, "category_id": 7}],
            "categories": [{"id": 7, "name": category}],
        }
    )


def voc(name, part=""):
    inner = f"<part><name>{part}</name></part>" if part else ""
    return f"<annotation><object><name>{name}</name>{inner}</object></annotation>"


# For each form: its label files, and each image's class, objects and split.
FORMS = {
    "Kaggle": (
        {"train.csv": "id_code,diagnosis\n1,0\n2,4\n", "sample_submission.csv": "id_code,diagnosis\n1,9\n"},
        {
            "train_images/1.png": ("0", None, "train"),
            "train_images/2.png": ("4", None, "train"),
            "test_images/1.png": (None, None, "test"),
        },
    ),
    "Kaggle in a wrapper, with names": (
        {
            "leaf/train.csv": "image_id,label\na.jpg,0\nb.jpg,3\n",
            "leaf/test.csv": "image_id\nc.jpg\n",
            "leaf/label_num_to_disease_map.json": '{"0": "blight", "3": "mosaic"}',
        },
        {
            "leaf/img/a.jpg": ("blight", None, "train"),
            "leaf/img/b.jpg": ("mosaic", None, "train"),
            "leaf/img/c.jpg": (None, None, "test"),
        },
    ),
    "one table of any name": ({"pets.csv": "pic;kind\na;cat\nb;dog\n"}, {"a.jpg": CAT, "b.jpg": DOG}),
    "JSON Lines in each split": (
        {
            "train/metadata.jsonl": '{"file_name": "1.png", "label": "cat"}\n\n',
            "test/metadata.jsonl": '{"file_name": "1.png", "label": "dog", "age": NaN}',
        },
        {"train/1.png": ("cat", None, "train"), "test/1.png": ("dog", None, "test")},
    ),
    "JSON Lines with boxes": (
        {
            "metadata.jsonl": '{"file_name": "a.png", "objects": {"bbox": [[1, 2, 3, 4]], "category": [1]}}',
            "classes.txt": "cat\ndog\n",
        },
        {"a.png": (None, ("dog",), None)},
    ),
    "one-hot": (
        {
            "train/_classes.csv": "filename, cat, dog\na.jpg, 1, 0\n",
            "valid/_classes.csv": "filename,dog\nb.jpg,1",
        },
        {"train/a.jpg": ("cat", None, "train"), "valid/b.jpg": ("dog", None, "val")},
    ),
    "several marks in any split": (
        {
            "train/_classes.csv": "filename,cat,dog\na.jpg,1,1\n",
            "test/_classes.csv": "filename,cat,dog\nb.jpg,0,1",
        },
        {"train/a.jpg": (None, ("cat", "dog"), "train"), "test/b.jpg": (None, ("dog",), "test")},
    ),
    "a row for each box": (
        {"labels.csv": "filename,class,xmin\na.jpg,cat,1\na.jpg,dog,5\n"},
        {"a.jpg": (None, ("cat", "dog"), None)},
    ),
    "lists with no header": (
        {"train.txt": "./img/my a.jpg 1\n", "val.txt": "img/b.jpg  2\n", "classes.txt": "cat\ndog\n"},
        {"img/my a.jpg": ("cat", None, "train"), "img/b.jpg": ("dog", None, "val")},
    ),
    "lists beside class folders": (
        {"meta/train.txt": "cat/1 0\ndog/2 1\n", "meta/test.txt": "cat/3 0\n"},
        {
            "images/cat/1.jpg": ("cat", None, "train"),
            "images/dog/2.jpg": ("dog", None, "train"),
            "images/cat/3.jpg": ("cat", None, "test"),
            "images/dog/4.jpg": DOG,
        },
    ),
    "a table above split folders": (
        {"metadata.csv": "file_name,label\ntrain/1.png,cat\ntest/1.png,dog\n"},
        {"train/1.png": ("cat", None, "train"), "test/1.png": ("dog", None, "test")},
    ),
    "split numbers": (
        {"metadata.csv": "img_id,img_filename,y,split\n2,x/1.jpg,1,0\n3,x/2.jpg,0,1\n1,x/3.jpg,1,2\n"},
        {"x/1.jpg": ("1", None, "train"), "x/2.jpg": ("0", None, "val"), "x/3.jpg": ("1", None, "test")},
    ),
    "class numbers from pandas, with units and a total": (
        {"labels.csv": "scan,y,split\n,-,-\na,1.0,0\nb,NaN,1\nc,2.0e+00,2\nTotal,3,3\n"},
        {"a.jpg": ("1", None, "train"), "b.jpg": (None, None, "val"), "c.jpg": ("2", None, "test")},
    ),
    "a table of splits beside class folders": (
        {"splits.csv": "image,part\ncat/1.jpg,train\ndog/2.jpg,test\n"},
        {"cat/1.jpg": ("cat", None, "train"), "dog/2.jpg": ("dog", None, "test")},
    ),
    "a table that is not about the images": (
        {"log.csv": "loss,steps\n0.5,1\n0.4,20\n0.3,30\n0.2,40\n"},
        dict.fromkeys(["1.jpg", "2.jpg", "3.jpg"], (None, None, None)),
    ),
    "metadata beside class folders": (
        {"metadata.csv": "image,camera\ncat/1.jpg,phone\ndog/2.jpg,webcam\n"},
        {"cat/1.jpg": CAT, "dog/2.jpg": DOG},
    ),
    "a split column above split folders": (
        {"labels.csv": "id,label,split\n1,cat,train\n1,dog,test\n2,dog,test\n"},
        {
            "train/1.jpg": ("cat", None, "train"),
            "test/1.jpg": ("dog", None, "test"),
            "train/2.jpg": ("dog", None, "test"),
        },
    ),
    "a split as a flag": (
        {"labels.csv": "path,label,is_valid\na.jpg,cat,False\nb.jpg,dog,True\n"},
        {"a.jpg": ("cat", None, "train"), "b.jpg": ("dog", None, "val")},
    ),
    "YOLO": (
        {
            "data.yaml": "train: ../a/images\nval: /content/set/b/images\nnames: {0: cat, 1: no}\n",
            "a/labels/1.txt": "1 .5 .5 .1 .1\n0 .5 .5 .1 .1\n",
            "b/labels/1.txt": "1 .5 .5 .1 .1 .2 .2\n",
        },
        {
            "a/images/1.jpg": (None, ("cat", "no"), "train"),
            "a/images/background.jpg": (None, (), "train"),
            "b/images/1.jpg": (None, ("no",), "val"),
        },
    ),
    "YOLO beside the images": (
        {"classes.txt": "cat\ndog\n", "1.txt": "1 .5 .5 .1 .1\n"},
        {"1.jpg": (None, ("dog",), None)},
    ),
    "COCO in each split": (
        {
            "train/_annotations.coco.json": coco("1.jpg"),
            "test/_annotations.coco.json": coco("1.jpg", category="dog"),
        },
        {"train/1.jpg": (None, ("cat",), "train"), "test/1.jpg": (None, ("dog",), "test")},
    ),
    "COCO as released": (
        {"annotations/instances_val2017.json": coco("1.jpg", "2.jpg")},
        {"val2017/1.jpg": (None, ("cat",), "val"), "val2017/2.jpg": (None, (), "val")},
    ),
}


def labels_of(collection):
    return {photo.path: (photo.label, photo.objects, photo.split) for photo in collection.photos}


@pytest.fixture
def read(write, tmp_path):
    def read(files, images, source="", **options):
        for path, content in (dict.fromkeys(images, "") | files).items():
            write(f"set/{path}", content)
        return read_images(tmp_path / "set" / source, **options)

    return read


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_read_from_its_folder(read, form):
    collection = read(*FORMS[form])
    assert labels_of(collection) == FORMS[form][1]
    assert not [note for note in collection.notes if note.startswith(("Did not", "Found no", "Skipped im"))]


def test_voc_gives_objects_parts_and_splits_and_no_masks(read):
    files = {
        "VOC2012/Annotations/1.xml": voc("person", "hand"),
        "VOC2012/Annotations/2.xml": voc("train"),
        "VOC2012/ImageSets/Main/trainval.txt": "1\n",
        "VOC2012/ImageSets/Main/test.txt": "2\n",
        "VOC2012/ImageSets/Main/person_train.txt": "1 1\n2 -1\n",
    }
    collection = read(
        files, [f"VOC2012/{p}" for p in ("JPEGImages/1.jpg", "JPEGImages/2.jpg", "Masks/1.png")]
    )
    assert labels_of(collection) == {
        "VOC2012/JPEGImages/1.jpg": (None, ("person",), "train"),
        "VOC2012/JPEGImages/2.jpg": (None, ("train",), "test"),
    }
    assert collection.photos[0].parts == ("hand",)
    assert ["Masks/1.png" in note for note in collection.notes] == [True]


def test_lvis_names_files_by_address_and_gives_synsets(read):
    content = json.loads(coco())
    content["images"] = [{"id": 0, "coco_url": "http://example.org/train2017/1.jpg"}]
    content["categories"] = [{"id": 7, "name": "bat_(animal)", "synset": "bat.n.01", "def": "a mammal"}]
    collection = read({"lvis_v1_val.json": json.dumps(content)}, ["train2017/1.jpg", "val2017/1.jpg"])
    assert labels_of(collection)["train2017/1.jpg"] == (None, ("bat_(animal)",), "val")
    assert collection.object_hints == {"bat_(animal)": Hint(gloss="a mammal", wnid="bat.n.01")}


@pytest.mark.parametrize(
    ("files", "named", "expected"),
    [
        ({"all/guesses.csv": "image,label\ncat/1.jpg,fox\n"}, "all/guesses.csv", ("fox", None, None)),
        ({"truth.csv": "id,kind\n1,fox\n"}, "truth.csv", ("fox", None, None)),
        ({"boxes.json": coco("cat/1.jpg", category="fox")}, "boxes.json", (None, ("fox",), None)),
        ({"annotations/1.xml": voc("fox")}, "annotations", (None, ("fox",), None)),
    ],
)
def test_a_file_that_is_not_read_is_named_with_the_option_that_reads_it(
    read, tmp_path, files, named, expected
):
    images, file = ["all/cat/1.jpg", "all/dog/2.jpg"], tmp_path.resolve() / "set" / named
    collection = read(files, images, "all")
    assert labels_of(collection) == {"cat/1.jpg": CAT, "dog/2.jpg": DOG}
    assert f"--labels {file}" in collection.notes[0]
    assert labels_of(read(files, images, "all", labels=[file]))["cat/1.jpg"] == expected


def test_split_folders_outside_the_tables_folder_still_give_the_splits(read):
    table = {"meta/labels.csv": "image,label\n../train/1.jpg,cat\n../test/1.jpg,cat\n"}
    assert [photo.split for photo in read(table, ["train/1.jpg", "test/1.jpg"], "meta").photos] == [
        "train",
        "test",
    ]


def test_a_spreadsheet_is_named(read):
    assert "labels.xlsx" in read({"labels.xlsx": "PK"}, ["1.jpg"]).notes[0]


def test_unknown_columns_are_refused_until_options_name_them(read):
    files = {"data.csv": "scan,mask,dx,site,cohort\na.png,m.png,nevus,arm,train\n"}
    with pytest.raises(SynsightError, match=r"scan, mask, dx, site, cohort.*--image-column"):
        read(files, ["a.png", "m.png"])
    with pytest.raises(SynsightError, match=r"scan, mask, dx, site, cohort.*--class-column"):
        read(files, [], choices=Choices("scan"))
    with pytest.raises(SynsightError, match="no column 'dz' for --class-column"):
        read(files, [], choices=Choices("scan", "dz"))
    collection = read(files, [], choices=Choices("Scan", "DX", "site"))
    assert labels_of(collection) == {"a.png": ("nevus", ("arm",), "train")}
    assert collection.columns == {"mask": {"a.png": "m.png"}}


@pytest.mark.parametrize(
    ("numbers", "classes", "expected"),
    [
        ("0 1", ["cat", "dog", "fox"], ["cat", "dog"]),
        ("1.0 2.0", ["cat", "dog", "fox"], ["dog", "fox"]),
        ("1 2", {1: "cat", 2: "dog", 3: "fox"}, ["cat", "dog"]),
        ("10 30", {"cat": 10, "dog": 30}, ["cat", "dog"]),
        ("0 1", ["crane", "crane"], ["crane (0)", "crane (1)"]),
    ],
)
def test_class_numbers_take_their_names(read, numbers, classes, expected):
    table = {"labels.csv": "image,label\na.jpg,{}\nb.jpg,{}\n".format(*numbers.split())}
    assert [photo.label for photo in read(table, ["a.jpg", "b.jpg"], classes=classes).photos] == expected


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("3.0;-4;NA;#DIV/0!", [3, -4]),
        ("land;LAND;land", ["land"] * 3),
        ("0,5;2;1,250", [0.5, 2.0, 1.25]),
        ("1,250;3;", ["1,250", "3"]),
        ("007;8;9", ["007", "8", "9"]),
        ("TRUE;false;", [True, False]),
        ("NA;EU;1e999", ["NA", "EU", "1e999"]),
    ],
)
def test_other_columns_are_typed_as_a_whole(read, cells, values):
    rows = "".join(f"{n}.jpg;cat;{cell}\n" for n, cell in enumerate(cells.split(";")))
    found = read({"labels.csv": f"image;label;v\n{rows}"}, ["0.jpg"]).columns["v"]
    assert repr(list(found.values())) == repr(values)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"labels.csv": "image,label,split\n1.jpg,cat,0\n2.jpg,cat,1\n"}, "line 2: the split is '0'"),
        ({"metadata.jsonl": '{"file_name": "1.jpg"}\n{"file'}, "line 2"),
        ({"a.csv": "image,label\n1.jpg,cat\n", "b.csv": "image,label\n1.jpg,dog\n"}, "choose with --labels"),
        ({"c.json": coco("1.jpg", "./1.JPG")}, "several entries for one file"),
        ({"1.txt": "0 .5 .5 .1 .1\ncat\n"}, "line 2: not a YOLO label"),
        ({"1.txt": "0 .5 .5 .1 .1\n", "data.yaml": "names: [cat\n"}, "not valid YAML"),
        ({"1.xml": "<annotation><object>"}, "not valid XML"),
    ],
)
def test_a_fault_is_named(read, files, message):
    with pytest.raises(SynsightError, match=message):
        read(files, ["1.jpg", "2.jpg"])


def test_real_waterbirds_keep_their_places(data):
    collection = read_images(data / "waterbirds")
    assert set(collection.columns["place"].values()) == {"land", "water"}
    assert len(collection.columns["place"]) == len(collection.photos) == 4795 + 1199 + 1600
