"""Hive-style partitions: folders named `key=value`, which hold a column of the files in them."""

from itertools import takewhile
from urllib.parse import unquote

from sparklink.engine.storage_path import StoragePath

HIVE_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def partition_keys(source: StoragePath) -> dict[str, str]:
    """Return the keys and values of the unbroken run of `key=value` folders that ends the path.

    A null is an empty value. The keys year, month and day are joined into one, `date`.
    """
    *outer, name = source.uri.split("/")
    folders = [*outer, name] if "=" in name and source.is_folder() else outer
    inner_first = takewhile(lambda folder: "=" in folder, reversed(folders))
    pairs = [folder.split("=", 1) for folder in inner_first][::-1]
    keys = {key: unquote(value).replace(HIVE_NULL_PARTITION, "") for key, value in pairs}
    by_name = {key.lower(): key for key in keys}
    parts = [by_name[name] for name in takewhile(by_name.__contains__, ("year", "month", "day"))]
    if len(parts) > 1:
        keys["date"] = "-".join([keys.pop(part).zfill(2) for part in parts])
    return keys
