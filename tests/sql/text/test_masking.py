import pytest

from collector.analysis.sql.masking import mask, mask_message, without_credentials


@pytest.mark.parametrize(
    ("dialect", "sql", "masked"),
    [
        ("snowflake", "select a1,\n  'x', -2.5e3, $1 from t", "select a1,\n  ?, -?, $1 from t"),
        ("snowflake", 'select "it\'s" /* c */from t -- d', 'select "it\'s"  from t'),
        (
            "snowflake",
            "select 1 from identifier('t') where a = 'cut",
            "select ? from identifier('t') where a = ?",
        ),
        ("bigquery", "select r'a', b\"b\", .5 from p-1.d.t", "select ?, ?, ? from p-1.d.t"),
        ("databricks", "select 1, a from t group by 2", "select ?, a from t group by 2"),
    ],
)
def test_masking_keeps_the_layout_and_the_names(dialect, sql, masked):
    assert mask(sql, dialect) == masked


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("snowflake", "copy into t from @s credentials = (aws_key_id = 'hunter' other = 'hunter')"),
        ("snowflake", "copy into t from @s encryption = (type = 'x' master_key = 'hunter')"),
        ("snowflake", "copy into t from 'azure://a/b?sv=2026&sig=hunter'"),
        ("snowflake", "copy into t from 's3://id:hun/hunter@lake/a'"),
        ("snowflake", "alter user etl set password = $$hunter$$"),
        ("snowflake", 'create user etl password = "hunter"'),
        ("snowflake", "create secret s type = generic_string secret_string = 'hunter'"),
        ("snowflake", "execute immediate 'alter user etl set password = ''hunter'''"),
        ("snowflake", "execute immediate 'alter user etl set password = ''' || 'hunter' || ''''"),
        ("snowflake", "select decrypt(a, 'hunter') from t"),
        ("snowflake", "select 1 -- the password is hunter\n"),
        ("snowflake", "select 'hunter' as api_key"),
        ("snowflake", "insert into logins (name, password) values ('etl', 'hunter')"),
        ("snowflake", "select '-----BEGIN PRIVATE KEY-----\nhunter'"),
        ("bigquery", "declare access_token string default 'hunter'"),
        ("bigquery", """select '{"client_secret": "hunter"}'"""),
        ("databricks", "create table t using jdbc options (url 'jdbc:x://h;password=hunter')"),
        ("databricks", "create connection c type mysql options (user 'etl', password 'hunter')"),
        ("databricks", "create table t using x options ('fs.s3a.secret.key' = 'hunter')"),
        ("databricks", "select map('Authorization', 'hunter')"),
        ("databricks", "select * from csv.`s3a://id:hunter@lake/a`"),
        ("databricks", "set fs.azure.account.key.a.dfs.core.windows.net=hunter"),
    ],
)
def test_credentials_go_even_when_literals_are_kept(dialect, sql):
    kept = "; select 'north', 42 /* daily */ from t where a = 'b'"
    clean = without_credentials(sql + kept, dialect)
    assert "hunter" not in clean and clean.endswith(kept)


@pytest.mark.parametrize(
    ("message", "masked"),
    [
        (
            "100038 (22018): Numeric value 'O'Neil' is not recognized",
            "100038 (22018): Numeric value ? is not recognized",
        ),
        ("Object 'DB.S.T' does not exist", "Object 'DB.S.T' does not exist"),
        (
            "syntax error line 3 at position 14 unexpected 'x'.",
            "syntax error line 3 at position 14 unexpected ?.",
        ),
        ('Duplicate row detected\nRow Values: [1, "x"]', "Duplicate row detected\nRow Values: ?"),
        ("Bad int64 value: north at [2:7]", "Bad int64 value: ?"),
        ("Not found: Table shop-42:raw.t1 at [2:7]", "Not found: Table shop-42:raw.t1 at [2:7]"),
        ("Failed to cast variant value north to FIXED", "Failed to cast variant value ? to FIXED"),
        ("`a`.`b` doesn't fit 4111.5 for x@example.com", "`a`.`b` doesn't fit ? for ?"),
        ("bad\n== SQL ==\nselect north", "bad\n== SQL ==\n?"),
        ("The value 'cut of", "The value ?"),
    ],
)
def test_a_message_keeps_its_cause_and_loses_its_values(message, masked):
    assert mask_message(message) == masked


def test_a_message_never_keeps_a_credential():
    message = (
        "value 'north' at postgresql://etl:hunter@db/x, https://h/a?sig=hunter, password=hunter, "
        'Authorization: Bearer hunter {"api_key": "hunter 2"} credentials=(id=\'hunter\')'
    )
    kept = mask_message(message, keep_literals=True)
    assert "'north'" in kept and "hunter" not in kept + mask_message(message)
