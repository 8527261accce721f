"""The most that ingestion accepts: well above real use, and refused as soon as it is known."""

MAX_METERS = 5_000_000
MAX_YEARS = 30
MAX_DISTINCT_STAMPS = 5_000_000
MAX_UNPACKED_BYTES = 2 * 10**12
MAX_COMPRESSION_RATIO = 500
"""Real readings compress 5 to 100 times; more than this, on a large file, is not readings."""
RATIO_APPLIES_FROM_BYTES = 100 * 10**6
MAX_WORKBOOK_BYTES = 2 * 10**9
MAX_LINE_BYTES = 32 * 2**20
