"""Taking credentials out of addresses, wherever those are shown or recorded.

Passwords are often written without escapes, so they may hold `/`, `@` or a space, and a URL parser
would take them for part of the path.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from sparklink.errors import InputError, SetupError

# `Path` leaves one slash after a scheme. Under other schemes, one slash begins a plain path.
START = r"(?P<start>://|\b(?:s3[an]?|https?|s?ftps?|oss|obs|cosn|gs):/(?!/))"
TEXT = r"(?:(?!://)\S)"  # a character that is not part of the next address
CREDENTIALS = [
    # S3 has no ports, and its keys hold no `@`, so any later one is the path's.
    r"(?P<start>\bs3[an]?:/+)[^/:\s]*:(?=\S)(?:(?!://)[^@\n])*@",
    # A user and a password. Digits before a slash are a port, and a bracket begins an IPv6 host.
    rf"{START}[^/:\s\[]*:(?!\d+/|\d*\W*(?:\s|$))(?:(?!://).)*?@(?:{TEXT}*@)?",
    # A password that looks like a port, in an FTP address.
    r"(?P<start>\bs?ftps?:/+)[^/:\s\[]*:\d+/[^/@\s]*@(?=[^/\s]+/)",
    # A token alone. Under these schemes, the name before `@` is a container's or a user's.
    rf"(?<!abfs)(?<!abfss)(?<!wasb)(?<!wasbs)(?<!oci)(?<!hdfs){START}[^/\s]*@",
]
QUERY = r"\?[\w.&%-]+=\S*"
MIN_SECRET_LENGTH = 4  # A shorter piece of a key would match ordinary words.


def without_secrets(text: str) -> str:
    """Return the text without its addresses' `key:secret@`, `token@` and `?name=value`."""
    if ":/" not in text:
        return text
    for pattern in CREDENTIALS:
        text = re.sub(pattern, r"\g<start>", text, flags=re.IGNORECASE)
    return re.sub(rf"({START}\S*?){QUERY}", r"\1", text)


def without_query(text: str) -> str:
    """Return the text without any `?name=value`, even after a file's name with no address."""
    return re.sub(QUERY, "", text)


def without_secrets_of(address: str, text: str) -> str:
    """Return the text with the address's credentials masked, even where it quotes only a piece."""
    pieces = set(re.split(r"[/:@?&=]", address))
    secrets = pieces - set(re.split(r"[/:@?&=]", without_secrets(address)))
    text = without_secrets(text)
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, "***")
    return text


@contextmanager
def hiding_secrets() -> Iterator[None]:
    """Take credentials out of the errors that leave the block."""
    # These are slow to import, and --help loads this module.
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    try:
        yield
    except (InputError, SetupError, OSError, Py4JJavaError, PySparkException) as error:
        message = str(error)
        if without_secrets(message) == message:
            raise
        kind = type(error) if isinstance(error, InputError | SetupError | OSError) else OSError
        raise kind(without_secrets(message)).with_traceback(error.__traceback__) from None
