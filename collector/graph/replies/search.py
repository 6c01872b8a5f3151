"""What one search finds."""

from typing_extensions import TypedDict

from collector.graph.replies.lineage import Asset, ColumnMatch, Job, Node, Page


class TagMatch(TypedDict):
    """A place where a tag was put. `column` is null for the asset as a whole."""

    tag: str
    asset: Node
    column: str | None


class Matches(TypedDict):
    """A page of each, closest names first. Pass any `next` as `cursor` for more."""

    assets: Page[Asset]
    columns: Page[ColumnMatch]
    jobs: Page[Job]
    tags: Page[TagMatch]
