"""How much is read. docs/reference/files.md states the same figures."""

MIB = 2**20

MESSAGE_BYTES = 64 * MIB
MIME_DEPTH = 50
MIME_PARTS = 10_000
# The standard library parses Subject and Content-Type in time quadratic in their length.
HEADER_CHARACTERS = 16_384
MIME_PARAMETERS = 2000

# An archive may expand to the larger of these two.
ARCHIVE_BYTES = 256 * MIB
ARCHIVE_RATIO = 100
