"""Addresses with secrets. None is opened, but for a ViewFS name of a local folder."""

import json
import logging
import traceback
import uuid
from pathlib import Path

import pytest

import sparklink
from sparklink import InputError
from sparklink.engine.credentials import without_secrets, without_secrets_of
from sparklink.engine.progress import step
from sparklink.engine.record import current_record, recording
from tests.lake import viewfs


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("s3a://KEY:a/b@bucket", "s3a://bucket"),
        ("s3a://KEY:se/cr+et@bucket/day.csv", "s3a://bucket/day.csv"),
        ("s3a://KEY:123/abc@bucket/day.csv", "s3a://bucket/day.csv"),
        ("s3a://KEY:/abc@bucket/ann@corp/day.csv", "s3a://bucket/ann@corp/day.csv"),
        ("s3a://K:S@one/x,s3a://K:S@two/y", "s3a://one/x,s3a://two/y"),
        ("https://TOKEN@host", "https://host"),
        ("HTTPS://TOKEN@host:8443/day.csv", "HTTPS://host:8443/day.csv"),
        ("https://:TOKEN@host/day.csv", "https://host/day.csv"),
        ("https://me:1234@host/day.csv", "https://host/day.csv"),
        ("https://host/day.csv?sig=abc&se=1", "https://host/day.csv"),
        ("https://host/day.csv?raw&sig=abc", "https://host/day.csv"),
        ("ftp://me@corp.example:pw@host", "ftp://host"),
        ("ftp://me@corp.example:p@s/s@host/day.csv", "ftp://host/day.csv"),
        ("ftp://me:12/34@host/day.csv", "ftp://host/day.csv"),
        ("sftp://me:two words@host/day.csv", "sftp://host/day.csv"),
        (str(Path("/jobs/s3a://KEY:a/b@bucket/x")), "/jobs/s3a:/bucket/x"),
        (str(Path("https://TOKEN@host/x?sig=abc")), "https:/host/x"),
    ],
)
def test_credentials_are_taken_out(given, kept):
    assert without_secrets(given) == kept
    assert without_secrets(f"Cannot open {given} for ann") == f"Cannot open {kept} for ann"


@pytest.mark.parametrize(
    "text",
    [
        "hdfs://host:8020/user/a@corp/x",
        "hdfs://[::1]:8020/user/a@corp/x",
        "hdfs://ann@host/x",
        "hdfs:///user/a@corp/t=10:00/b@corp",
        "abfss://box@account/day-?.csv",
        "s3a://bucket/t=10:00/ann@corp.csv",
        "file:/home/ann@corp/x",
        "Cannot reach hdfs://host:8020: ask ann@corp.",
        "Cannot reach s3a://bucket: ask ann@corp.",
    ],
)
def test_other_addresses_stay_whole(text):
    assert without_secrets(text) == text


def test_a_piece_of_a_key_that_an_error_quotes_is_masked():
    message = without_secrets_of("s3a://ACCESS:first/second@bucket/x", "No host ACCESS:first in x")
    assert message == "No host ***:*** in x"


def test_a_step_is_recorded_without_a_files_signature():
    with recording("stats", {}):
        with step("Reading day.csv?sig=hunter2"):
            pass
        assert list(current_record().seconds) == ["Reading day.csv"]


def test_a_verbs_error_has_no_secret(spark):
    name = Path("https://" + "hunter2@host/day.csv")
    for source in ("nosuch://KEY:" + "hunter2/b@bucket", f"/missing/{name}"):
        with pytest.raises(InputError, match=r"nosuch://bucket|host/day") as raised:
            sparklink.stats(source)
        assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_nothing_that_is_stored_or_logged_has_a_secret(spark, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "sparklink")
    host, days, out = uuid.uuid4().hex, tmp_path / "days", tmp_path / "out"
    days.mkdir()
    root = viewfs(spark, f"hunter2@{host}", days=days)
    for day in (1, 2):
        (days / f"{day}.csv").write_text(f"src,dst,time\na,b{day},{day}\nb{day},c,{day}\nshort")
        sparklink.ingest(f"{root}/days", out / "graph", append=True, skip_bad_rows=True)
    sparklink.recommend(out / "graph", f"{root}/days/links", score="jaccard")
    manifest = (out / "graph/_sparklink.json").read_text()
    assert f"viewfs://{host}/days/2.csv" in manifest and json.loads(manifest)
    assert sparklink.stats(out / "graph")["rows"] == 4
    assert f"viewfs://{host}/days/links" in caplog.text and "hunter2" not in caplog.text
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file.name for file in files if b"hunter2" in file.read_bytes()] == []
