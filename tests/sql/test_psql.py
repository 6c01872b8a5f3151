"""psql's \\copy is read by the client, so these cases cannot run on the server."""

import pytest

from collector.analysis.sql.masking import mask
from collector.sync.preview import preview
from tests.sql.casefiles import edges_of

SCRIPT = r"""\set x 1
\copy t (id, v) FROM 'in/a.csv' WITH (FORMAT csv, NULL 'secret') -- load
\COPY (SELECT x FROM a WHERE y = 'secret') TO 'out.csv' CSV HEADER
DO $$ BEGIN INSERT INTO u (k) SELECT x FROM a; END $$;
\copy b FROM pstdin
\copyright
"""


@pytest.mark.parametrize("text", [SCRIPT, mask(SCRIPT, "postgres")], ids=["as written", "masked"])
def test_a_copy_command_ends_with_its_line(text):
    result = preview(text, "postgres", "db", "s", {})

    assert edges_of(result) == {("in/a.csv", "t"), ("a", "out.csv"), ("a", "u"), ("a.x", "u.k")}
    assert result["problems"] == []


def test_the_values_in_a_copy_command_are_masked():
    assert "secret" not in mask(SCRIPT, "postgres")
