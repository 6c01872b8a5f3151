import pytest
from sqlalchemy import select

from collector.store.tables.base import counters


def count(store, name, number=1):
    with store.writing() as db:
        db.new_ids(name, number)


def counted(db, name):
    return db.execute(select(counters.c.value).where(counters.c.name == name)).scalar()


def test_question_keeps_its_view_while_others_write(store):
    count(store, "test")
    with store.asking() as db:
        assert counted(db, "test") == 1
        count(store, "test")
        assert counted(db, "test") == 1
    with store.asking() as db:
        assert counted(db, "test") == 2


def test_write_is_all_or_nothing_after_a_failed_question(store):
    with pytest.raises(KeyError), store.asking():
        raise KeyError
    with pytest.raises(KeyError), store.writing() as db:
        db.new_ids("test", 1)
        raise KeyError

    with store.autocommitting() as db:
        assert counted(db, "test") is None


@pytest.mark.parametrize(
    ("values", "found"),
    [([], []), ([7], ["small"]), ([-(2**63), 2**62], ["large"]), (range(5000), ["small"])],
    ids=["none", "one", "wide", "many"],
)
def test_list_of_numbers_may_have_any_length_and_width(store, values, found):
    count(store, "small", 7)
    count(store, "large", 2**62)
    own = select(counters.c.name).where(counters.c.name.in_(["small", "large"]))

    with store.asking() as db:
        assert db.execute(own.where(db.among(counters.c.value, values))).scalars().all() == found
