"""SQL without its data: the shape that keys the cache, and the masked text that is shown."""

from collector.analysis.sql.masking.credentials import without_credentials
from collector.analysis.sql.masking.doubt import may_mask_tables
from collector.analysis.sql.masking.mentions import mentioned_names
from collector.analysis.sql.masking.messages import mask_message
from collector.analysis.sql.masking.shapes import mask, shape_of

__all__ = [
    "mask",
    "mask_message",
    "may_mask_tables",
    "mentioned_names",
    "shape_of",
    "without_credentials",
]
