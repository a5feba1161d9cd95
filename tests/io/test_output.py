import json

import pyarrow.parquet as pq
import pytest

import sparklink
from sparklink import InputError
from sparklink.runtime.location import Location

PATH = "a,b\nb,c\nc,d"


def recommend(graph, out, **options):
    sparklink.recommend(graph, out, score="common_neighbors", **options)


@pytest.mark.parametrize("name", ["out", "out.csv"])
def test_an_output_is_replaced_only_on_request(write, tmp_path, name):
    recommend(write(PATH), tmp_path / name)
    with pytest.raises(InputError, match="--overwrite"):
        recommend(write(PATH), tmp_path / name)
    recommend(write("x,y\ny,z\nsrc2,x", "other.csv"), tmp_path / name, overwrite=True, header=False)
    assert sparklink.stats(tmp_path / name)["links"] == 2
    assert {path.name for path in tmp_path.iterdir()} == {name, "edges.csv", "other.csv"}


def test_a_failure_leaves_the_earlier_output(write, tmp_path, monkeypatch):
    out = tmp_path / "out.csv"
    recommend(write(PATH), out)
    before, move = out.read_text(), Location.move_to
    with pytest.raises(InputError):
        recommend(write("a,b\nc"), out, overwrite=True)

    def fail_last_move(source, target):
        if ".new-" in source.name:
            raise OSError("disk full")
        move(source, target)

    monkeypatch.setattr(Location, "move_to", fail_last_move)
    with pytest.raises(OSError, match="disk full"):
        recommend(write("p,q\nq,r"), out, overwrite=True)
    assert out.read_text() == before
    assert {path.name for path in tmp_path.iterdir()} == {"out.csv", "edges.csv"}


def test_overwrite_spares_inputs_and_foreign_folders(write, tmp_path):
    path, graph = write(PATH), tmp_path / "graph"
    sparklink.ingest(path, graph)
    for source, out in [(path, path), (graph, graph), (graph, graph / "edges"), (graph, tmp_path)]:
        with pytest.raises(InputError, match=r"delete the input|did not write"):
            recommend(source, out, overwrite=True)
    assert path.read_text() == PATH and sparklink.stats(graph)["links"] == 3


def test_csv_is_safe_in_a_spreadsheet_and_reads_back(run, write, tmp_path):
    names = ["=1+1", "@x", "'=kept", "-5", "<script>", "a,b", "#tag"]
    path = write("src,dst\n" + "\n".join(f'hub,"{name}"' for name in names).replace("'=", "''="))
    recommend(path, tmp_path / "out")
    recommend(path, tmp_path / "out.csv")
    assert set(pq.read_table(tmp_path / "out")["src"].to_pylist()) == set(names)
    assert "'=1+1" in (tmp_path / "out.csv").read_text()
    assert '"=1+1' not in (tmp_path / "out.csv").read_text()
    read_back = run.collect(sparklink.ingest(tmp_path / "out.csv").tables["edges"])
    assert set(read_back["src"].to_pylist()) == set(names)


def test_a_catalog_table(spark, write):
    recommend(write(PATH), "table:new_links")
    assert spark.table("new_links").count() == 4
    with pytest.raises(InputError, match="--overwrite"):
        recommend(write(PATH), "table:new_links")
    with pytest.raises(InputError, match="delete the input"):
        recommend("table:new_links", "table:new_links", overwrite=True)


def test_a_stored_graph_needs_no_index_and_knows_its_format(write, tmp_path, run):
    graph = tmp_path / "graph"
    sparklink.ingest(write(PATH), graph)
    run.locate(graph / "index").delete()
    assert sparklink.stats(graph)["links"] == 3
    manifest = json.loads((graph / "_sparklink.json").read_text())
    (graph / "_sparklink.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        sparklink.stats(graph)
