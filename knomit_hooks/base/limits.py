"""The largest inputs that are accepted. Each is far above real use."""

KIB = 1024
MIB = 1024 * KIB

PAYLOAD_BYTES = 64 * MIB
CONFIG_BYTES = 8 * MIB
TRANSCRIPT_LINE_BYTES = 32 * MIB
REST_REPLY_BYTES = 16 * MIB
MCP_MESSAGE_BYTES = 64 * MIB
QUEUE_RECORD_BYTES = 64 * MIB
VERDICT_BYTES = MIB
FACT_BYTES = 256 * KIB
JSON_DEPTH = 200
TITLE_CHARACTERS = 300
FACTS_IN_A_CALL = 100


def too_large(what: str, limit: int) -> str:
    """Word the refusal of something that is past `limit` bytes."""
    return f"{what} is larger than the limit of {size(limit)}"


def size(limit: int) -> str:
    return f"{limit // MIB} MiB" if limit >= MIB else f"{limit // KIB} KiB"
