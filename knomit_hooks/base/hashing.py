"""Short hashes, without the time that importing hashlib takes to load OpenSSL."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hashlib import blake2b
else:
    from _blake2 import blake2b


def hex_digest(data: bytes, size: int) -> str:
    """Return the BLAKE2b hash of `data`, `size` bytes long, in hexadecimal."""
    return blake2b(data, digest_size=size).hexdigest()
