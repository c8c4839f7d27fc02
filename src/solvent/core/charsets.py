"""Text in a character set that a stranger names."""


def decode(data: bytes, label: str | None) -> str:
    """As a browser would. Python's own list has codecs that are not for text, or that take minutes."""
    import webencodings

    return str(webencodings.decode(data, webencodings.lookup(label or "") or webencodings.UTF8)[0])
