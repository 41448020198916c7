"""Fuzz the codec: `pip install atheris`, then `python tests/fuzz_codec.py -max_total_time=60`.

Any bytes must give a value or a ppsom.Error, within the time and memory that libFuzzer allows below. Add each finding
to tests/transcript/test_codec.py.
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["ppsom.transcript.codec"]):
    import ppsom
    from ppsom.runs.plain_json import to_json
    from ppsom.transcript.codec import decode, encode, view_array


def one_input(data):
    with suppress(ppsom.Error):
        view_array(data, "u8", (2,))
    try:
        value = decode(data)
    except ppsom.Error:
        return
    encode(value)
    to_json(value)


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-timeout=2", "-rss_limit_mb=600", *sys.argv[1:]], one_input)
    atheris.Fuzz()
