"""What the service refuses, each well above real use. The rule compiler has limits of its own."""

BODY_BYTES = 32 * 2**20
CLASSIFY_BODY_BYTES = 4 * 2**20
MESSAGE_CHARS = 5_000
NAME_CHARS = 200
BATCH_TEXTS = 1_000
RULES = 20_000
LISTS = 500
LIST_ENTRIES = 500_000
EXAMPLES = 500_000
MESSAGES = 500_000
QUEUED_EDITS = 100
QUEUED_JOBS = 10
