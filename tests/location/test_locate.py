"""`locate` from files to rows: reading the seeds, and the options."""

import logging

import pyarrow.csv
import pytest

import sparklink
from sparklink import InputError

EDGES = "src,dst\nann,bob\nbob,cy\ndee,eve\n"
LOCATED = [
    ("ann", 52.125, 13.5, 0),
    ("bob", 52.125, 13.5, 1),
    ("cy", 52.125, 13.5, 2),
    ("dee", None, None, None),
    ("eve", None, None, None),
]


@pytest.fixture
def locate(write, tmp_path):
    def locate(seeds, edges=EDGES, **options):
        """Return the rows that `locate` writes for these files' texts, without the confidence."""
        out = tmp_path / "located.csv"
        sparklink.locate(write(edges), write(seeds, "seeds.csv"), out, overwrite=True, **options)
        convert = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
        rows = pyarrow.csv.read_csv(out, convert_options=convert).drop_columns("confidence")
        return [tuple(row.values()) for row in rows.to_pylist()]

    return locate


@pytest.mark.parametrize(
    "seeds",
    [
        "id,lat,lon\nann,52.125,13.5\n",
        "ann 52.125 13.5\n",
        "Our users\n\nLongitude;User ID;LATITUDE\n13,5;ann;52,125\n;;\n;dee;\n",
        "id,city,country,y,x\nann,Berlin,DE,52.125,13.5\nnobody,,,1,1\n",
        "ann\t2010-10-19T23:55:27Z\t52.125\t13.5\t22847\n",
        "user,lat,lng\nann,52.125,13.4\nann,52.125,13.5\nann,−33,151\n",
        "id,lat,lon,visits\nann,52.125,13.5,3\nann,40,-74,1\nann,41,-74,1\n",
    ],
)
def test_seeds_as_people_write_them(locate, seeds):
    assert locate(seeds) == LOCATED


@pytest.mark.parametrize(
    "seeds",
    [
        "id,label\nann,=DE\n",
        "ann,=DE\nann,=DE\n",
        "User;Country\nann;=DE\ndee;\n",
        "id,x1\nann,=DE",
    ],
)
def test_labels_as_people_write_them(locate, seeds):
    assert locate(seeds)[1:4] == [("bob", "'=DE", 1), ("cy", "'=DE", 2), ("dee", None, None)]


@pytest.mark.parametrize(
    ("seeds", "cause"),
    [
        ("id,lat,lon\nann,1,1\nbob,95,1\n", r"seeds.csv, row 3: the latitude '95'.*-90 to 90"),
        ("id,lat,lon\nann,1,-181\n", "the longitude '-181'"),
        ("id,lat,lon\nann,nan,1\n", "the latitude 'nan'"),
        ("id,lat,lon\nann,1,\n", "the lon is missing"),
        ("id,lat,lon\nann,,\n", "gives no user a place"),
        ("id,lat,height\nann,1,1\n", "no lon column.*`seed_columns='lon=NAME'`"),
        ("id,a,b\nann,1,1\n", "no lat, lon or label column"),
        ("id,user_id,lat,lon\n1,ann,1,1\n", "'id' and 'user_id' could each be the id"),
        ("ann,7,1.5,2.5\n", "4 unnamed columns.*`seed_columns='id,_,lat,lon'`"),
        ("id,label\nann,DE\nbob,FR\nann,FR\n", "ann conflicting labels, 'DE' and 'FR'"),
        ("ann,DE\nann,FR\nbob,DE\nbob,IT\n", r"'FR'\. 1 more users have several labels"),
        ("id,lat,lon\nANN,1,1\n", "None of the seeds is in the graph"),
        ("", "empty"),
    ],
)
def test_bad_seeds_name_the_cause(locate, seeds, cause):
    with pytest.raises(InputError, match=cause):
        locate(seeds)


def test_reading_options(locate, tmp_path):
    assert locate("13.5,7,ann,52.125\n", seed_columns="lon,_,id,lat") == LOCATED
    assert locate("id,lat,lon\nann,52.125,13.5\ndee,95,1\n", skip_bad_rows=True) == LOCATED
    assert "latitude" in (tmp_path / "located.csv.bad-rows.csv").read_text()


def test_limits_leave_users_without_a_place(locate, caplog):
    seeds = "ann 52.125 13.5"
    unlocated = [(name, None, None, None) for name, *_ in LOCATED]
    assert locate(seeds, rounds=1) == LOCATED[:2] + unlocated[2:]
    assert "did not converge" in caplog.text
    assert locate(seeds, min_confidence=1) == LOCATED[:1] + unlocated[1:]
    assert locate(seeds, mutual=True) == LOCATED[:1] + unlocated[1:]
    assert "`mutual` keeps only" in caplog.text


@pytest.mark.parametrize("plan", ["broadcast", "join"])
def test_swapping_users_stop_and_are_reported(locate, plan, caplog):
    caplog.set_level(logging.INFO, "sparklink")
    edges = "src,dst,weight\nA,u,1\nB,v,1\nu,v,2\n"
    seeds = "A 0 0\nB 0 0.5\n"
    rows = locate(seeds, edges, method="total_variation", plan=plan)
    assert rows[:2] == [("A", 0, 0, 0), ("B", 0, 0.5, 0)]
    assert "in 3 rounds" in caplog.text
    assert "2 users swap" in caplog.text


def test_labels_in_another_letter_case_are_one(write):
    edges = write("src,dst\n" + "".join(f"u,{friend}\n" for friend in "abcde"))
    seeds = write("id,label\na,US\nb,us\nc,US\nd,FR\ne,FR", "seeds.csv")
    labels = {row.id: row.label for row in sparklink.locate(edges, seeds).collect()}
    assert labels == dict.fromkeys("abcu", "US") | dict.fromkeys("de", "FR")


def test_layer_weights_must_be_of_chosen_layers(locate):
    edges = "src,dst,layer\nann,bob,work\nbob,cy,home\n"
    with pytest.raises(InputError, match="`layer` leaves out home, which `layer_weights` names"):
        locate("ann,DE\n", edges, layer="work", layer_weights="home=2")
