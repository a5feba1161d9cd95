"""A table that is a fixed list of files, whatever else their folder holds now or later."""

from collections.abc import Sequence

from sparklink.engine.storage_path import StoragePath


class FileSet(StoragePath):
    """A read-only view of a folder that shows exactly the given files, whose names must differ.

    The files need not lie in the folder yet.
    """

    def __init__(self, folder: StoragePath, files: Sequence[StoragePath]) -> None:
        self.local, self.uri, self.name = folder.local, folder.uri, folder.name
        self._files = {file.name: file for file in files}

    def __truediv__(self, name: str) -> StoragePath:
        return self._files[name]

    @property
    def patterns(self) -> list[str]:
        return [file.pattern for file in self._files.values()]

    def exists(self) -> bool:
        return True

    def is_folder(self) -> bool:
        return True

    def names(self) -> list[str]:
        return list(self._files)

    def copy_to(self, target: StoragePath) -> None:
        for name, file in self._files.items():
            file.copy_to(target / name)
