import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from sparklink import InputError

WRITERS = {"p.csv": pyarrow.csv.write_csv, "p.parquet": pq.write_table}


def save(folder, name, **columns):
    folder.mkdir(parents=True, exist_ok=True)
    WRITERS[f"p.{name.partition('.')[2]}"](pa.table(columns), folder / name)


@pytest.mark.parametrize("name", WRITERS)
def test_folder_names_give_times_however_the_files_are_named(rows, tmp_path, name):
    save(tmp_path / "date=20240131", name, src=["a"], dst=["b"])
    save(tmp_path / "date=20240201", name, src=["b"], dst=["c"])
    expected = [("a", "b", 1706659200), ("b", "c", 1706745600)]
    assert sorted(rows(tmp_path)) == rows(tmp_path / "date=*") == expected
    assert rows(tmp_path / "date=20240131") == expected[:1]


@pytest.mark.parametrize("name", WRITERS)
def test_a_date_spread_over_folders_yields_to_the_files_own_time(rows, tmp_path, name):
    save(tmp_path / "a/year=2024/month=1/day=31", name, src=["a"], dst=["b"])
    save(tmp_path / "b/year=2024/month=1/day=31", name, src=["a"], dst=["b"], ts=[1706659201])
    assert rows(tmp_path / "a") == [("a", "b", 1706659200)]
    assert rows(tmp_path / "b") == [("a", "b", 1706659201)]


def test_ids_in_folder_names_stay_as_typed(rows, tmp_path):
    for source in ("007", "7"):
        save(tmp_path / f"src={source}", "p.parquet", dst=["b"])
    assert sorted(rows(tmp_path)) == [("007", "b"), ("7", "b")]


def test_parts_whose_ids_differ_in_type_are_refused(rows, tmp_path):
    save(tmp_path, "1.parquet", src=[1], dst=[2])
    save(tmp_path, "2.parquet", src=["7"], dst=["007"])
    with pytest.raises(InputError, match="integers in some files and text in others"):
        rows(tmp_path)


def test_hives_text_files_have_a_time_and_nulls(rows, tmp_path):
    folder = tmp_path / "table" / "dt=2024-01-31"
    folder.mkdir(parents=True)
    (folder / "000000_0").write_text("1\x012\n2\x01\\N\n2\x013\n")
    with pytest.raises(InputError, match="row 2: the dst is missing"):
        rows(folder.parent)
    found = rows(folder.parent, out=tmp_path / "graph", skip_bad_rows=True)
    assert found == [("1", "2", 1706659200), ("2", "3", 1706659200)]


def test_nanosecond_times_in_partitions(rows, tmp_path):
    time = pa.array([1706659200_500_000_001], pa.timestamp("ns"))
    save(tmp_path / "layer=work", "p.parquet", src=[1], dst=[2], time=time)
    assert rows(tmp_path) == [(1, 2, 1706659200.5, "work")]
