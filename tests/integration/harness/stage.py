"""A temporary folder through which every user can reach JDKs, classes and deoptscope.

The checkout and the JDK cache often lie in a home folder that other users cannot enter.
"""

import os
import shutil
import stat
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]


def is_public(path):
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in path.resolve().parents)


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def link_tree(tree, copy):
    """Copy a folder, by hard links where the file system allows: replace its files, never edit."""
    shutil.copytree(tree, copy, symlinks=True, copy_function=_link_or_copy)


class Stage:
    def __init__(self):
        self._root = Path(tempfile.mkdtemp(prefix="deoptscope-test-"))
        self._root.chmod(0o755)
        self._mirrors = {}

    def remove(self):
        shutil.rmtree(self._root)

    def new_folder(self, mode=0o755):
        folder = Path(tempfile.mkdtemp(dir=self._root))
        folder.chmod(mode)
        return folder

    def mirror(self, tree):
        """A copy of a folder, made once, of hard links where the file system allows."""
        if tree not in self._mirrors:
            copy = self.new_folder() / tree.name
            link_tree(tree, copy)
            self._mirrors[tree] = copy
        return self._mirrors[tree]

    def publish(self, program):
        """A path at which everyone can run PREFIX/bin/NAME, with the rest of PREFIX around it."""
        if is_public(program):
            return program
        prefix = program.parents[1]
        return self.mirror(prefix) / program.relative_to(prefix)
