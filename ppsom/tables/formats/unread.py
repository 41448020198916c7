"""Formats that are recognised only in order to name them, and the way out."""

import re

from ppsom.errors import InputError
from ppsom.tables.lines import Bytes

_EXPORT = "Export the table as CSV"
_PANDAS = _EXPORT + ", as pandas.{}(FILE).to_csv(...) does"
_UNPACK = "Unpack it, and name the table inside"
_BOM = rb"(?:\xef\xbb\xbf)?\s*"

# What it is, how it begins, the suffixes by which it is known if it is binary, and the way out.
_FORMATS = [
    ("an SPSS file", rb"\$FL[23]|.{40}ASCII SPSS PORT FILE", ".sav .zsav", _PANDAS.format("read_spss")),
    ("a Stata file", rb"<stata_dta>", ".dta", _PANDAS.format("read_stata")),
    ("a SAS file", rb"HEADER RECORD\*{7}", ".sas7bdat .xpt", _PANDAS.format("read_sas")),
    ("an R data file", rb"RD[XAB][23]\n|X\n\0\0\0", ".rds .rda .rdata", f"{_EXPORT}, with R's write.csv"),
    ("a MATLAB file", rb"MATLAB \d\.\d MAT-file", ".mat", f"{_EXPORT}, with MATLAB's writetable or writematrix"),
    ("an HDF5 file", rb"\x89HDF\r\n", ".h5 .hdf5", _EXPORT),
    ("a NumPy file", rb"\x93NUMPY", ".npy", f"{_EXPORT}, or from Python pass the array itself"),
    ("a Feather or Arrow file", rb"ARROW1\0|FEA1\0", ".feather", _PANDAS.format("read_feather")),
    ("a database", rb"SQLite format 3\0", ".mdb .accdb .dbf .duckdb", _EXPORT),
    ("a Python pickle, which could run code when opened", rb"\x80[\x02-\x05]", ".pkl .pickle", _EXPORT),
    ("a PDF document", rb"%PDF-\d", ".pdf", f"{_EXPORT} from its source"),
    ("JSON", _BOM + rb'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|' + _BOM + rb"\[\s*\[", "", _PANDAS.format("read_json")),
    ("HTML or XML", _BOM + rb"(?i:<\?xml|<!doctype html|<html[ >]|<table[ >])", "", _EXPORT),
    ("an archive", rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[ \0]", ".tar .7z .rar", _UNPACK),
    ("a workbook", rb"\xd0\xcf\x11\xe0|PK\x03\x04", "", "Leave it uncompressed, and end its name in .xls or .xlsx"),
    ("a Parquet file", rb"PAR1\x15", "", "Leave it uncompressed, and end its name in .parquet"),
]
_HEAD_BYTES = 1024


def refuse(data: Bytes, suffix: str, origin: str) -> None:
    head = bytes(data[:_HEAD_BYTES])
    binary = b"\0\0" in head
    for what, start, suffixes, way_out in _FORMATS:
        if re.match(start, head, re.DOTALL) or (binary and suffix in suffixes.split()):
            raise InputError(f"{origin} is {what}, and is not read as it stands. {way_out}")
