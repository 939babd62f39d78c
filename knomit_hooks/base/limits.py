"""The largest inputs that are accepted. Each is far above real use."""

MIB = 1024 * 1024

PAYLOAD_BYTES = 64 * MIB
CONFIG_BYTES = 8 * MIB
TRANSCRIPT_LINE_BYTES = 32 * MIB
REST_REPLY_BYTES = 16 * MIB
MCP_MESSAGE_BYTES = 64 * MIB
JSON_DEPTH = 200


def too_large(what: str, limit: int) -> str:
    return f"{what} is larger than the limit of {limit // MIB} MiB"
