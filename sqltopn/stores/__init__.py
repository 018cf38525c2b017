"""Where files come from: this package turns paths into `File`s, and gives their bytes.

Nothing else opens input. It reads the disk, the servers that users name, and data frames, and
writes only to the engine's scratch folder. It knows nothing of formats, columns or questions.

Other packages import only these modules:

    finding     the files that paths, globs, URLs and data frames stand for, also inside archives
    base        `File`, and the `Store` that has its bytes
    picks       the NAME of FILE[NAME]
    disk        this machine's files, and private copies
    held        files made during a run: out of an archive, a workbook, or a range of a file
    frames      data frames

`folders` has the rules for folders and globs, and `exclusions` those for files that must not count.
Both work on any of the `trees`. `remote` reads URLs, and is loaded only when one is given.
"""
