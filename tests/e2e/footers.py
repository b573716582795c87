"""Edits a Parquet footer, to make files that other writers produce and pyarrow will not."""


def edit_footer(path, old, new):
    """Replaces each occurrence of some bytes in the footer."""
    data = path.read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    assert old in data[start:-8]
    footer = data[start:-8].replace(old, new)
    path.write_bytes(data[:start] + footer + len(footer).to_bytes(4, "little") + b"PAR1")


def thrift_int(step, number):
    """A 32-bit field in Thrift's compact protocol, whose id is `step` past the one before."""
    out, rest = [step << 4 | 5], number * 2
    while rest >= 0x80:
        out.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*out, rest])


def annotate(path, leaf, converted_type, decimal=None):
    """Gives a converted type to the leaves of this name, which must have none.

    `decimal` is a precision and a scale.
    """
    name = b"\x18" + bytes([len(leaf)]) + leaf.encode()
    fields = thrift_int(2, converted_type)
    if decimal:
        fields += thrift_int(1, decimal[1]) + thrift_int(1, decimal[0])
    edit_footer(path, name + b"\x00", name + fields + b"\x00")


ENUM, DECIMAL = 4, 5
