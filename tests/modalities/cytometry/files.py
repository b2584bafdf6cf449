"""FCS files written byte by byte, so that a test can make them odd or wrong."""

import numpy as np

DATA_START = 4096


def fcs_head(names, events, data_bytes, keywords=None, offsets=None, version="3.1"):
    """HEADER and TEXT. A keyword set to None is left out; `offsets` are the HEADER's."""
    end = DATA_START + data_bytes - 1
    text = {"$PAR": len(names), "$TOT": events, "$MODE": "L", "$DATATYPE": "F", "$BYTEORD": "1,2,3,4"}
    text |= {"$BEGINDATA": DATA_START, "$ENDDATA": end, "$NEXTDATA": 0}
    for number, name in enumerate(names, 1):
        text |= {f"$P{number}N": name, f"$P{number}B": 32, f"$P{number}R": 262144, f"$P{number}E": "0,0"}
    pairs = [
        (key, str(value).replace("/", "//"))
        for key, value in (text | (keywords or {})).items()
        if value is not None
    ]
    segment = ("/" + "".join(f"{key}/{value}/" for key, value in pairs)).encode()
    offsets = offsets or ((DATA_START, end) if end < 10**8 else (0, 0))
    header = f"FCS{version}    " + "".join(
        f"{number:>8}" for number in (58, 57 + len(segment), *offsets, 0, 0)
    )
    return (header.encode() + segment).ljust(DATA_START)


def write_fcs(path, rows, names=None, keywords=None, dtype="<f4", **details):
    rows = np.asarray(rows)
    names = names or [f"FL{number + 1}-A" for number in range(rows.shape[1])]
    content = rows.astype(dtype).tobytes()
    path.write_bytes(fcs_head(names, len(rows), len(content), keywords, **details) + content)
    return path
