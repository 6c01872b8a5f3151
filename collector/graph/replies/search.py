"""What one search finds."""

from typing_extensions import TypedDict

from collector.graph.replies.lineage import Asset, ColumnMatch, Job, Page


class Matches(TypedDict):
    """A page of each, closest names first. Pass any `next` as `cursor` for more."""

    assets: Page[Asset]
    columns: Page[ColumnMatch]
    jobs: Page[Job]
