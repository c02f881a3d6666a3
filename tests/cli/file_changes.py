"""Ways in which another program may change a file that is in use."""

import os


def overwrite(path):
    content = path.read_bytes()
    with path.open("r+b") as file:
        file.seek(len(content) // 2)
        file.write(content[len(content) // 2 :][::-1])


def overwrite_and_keep_the_time(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def overwrite_and_remove(path):
    overwrite(path)
    path.unlink()


def cut_short(path):
    os.truncate(path, 1000)


CHANGES = [overwrite, overwrite_and_keep_the_time, overwrite_and_remove, cut_short]
