"""From a query's tree to the origins of its columns, in one pass from the bottom up."""
