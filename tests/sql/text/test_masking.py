import pytest

from collector.analysis.sql.masking import mask, mask_message, shape_of, without_credentials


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


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "databricks"])
@pytest.mark.parametrize(
    "condition",
    [
        "'O'Brien hunter@example.com' and c = 'hunter'",
        "'O'Hunter hunter' and c = 'D'Hunter hunter'",
        "'O'Hunter, hunter' and c = 'D'Hunter'",
        "'the dogs' hunter' and c = 'hunter'",
        "'dogs' hunter; hunter' and c = 'hunter'; select 'hunter'",
        "hunter.b@hunter.com and c = 'hunter'",
        "42hunter+x@hunter.com",
    ],
)
@pytest.mark.parametrize("hide", [mask, shape_of])
def test_only_what_is_surely_code_is_kept(dialect, condition, hide):
    hidden = hide(f"select 'a', b; insert into t select a from s where b = {condition}", dialect)
    assert "hunter" not in hidden.lower()
    assert "insert into t select a from s where b = " in hidden


def test_doubt_reaches_sql_that_is_run_from_a_string():
    sql = "execute immediate $$ delete from t where a = 'O'Hunter x' and b = 'hunter' $$"
    assert "hunter" not in mask(sql, "snowflake").lower()


def test_words_that_may_touch_a_string_raise_no_doubt():
    sql = "select 'a'as b, 'c'd, interval '1'day from@db.s.stage where e='f'and g"
    assert (
        mask(sql, "snowflake") == "select ?as b, ?d, interval ?day from@db.s.stage where e=?and g"
    )


@pytest.mark.parametrize(
    "login",
    [
        "jdbc:oracle:thin:etl/hunter@host:1521:orcl",
        "jdbc:oracle:oci:etl/hun@ter/hunter@//host/service",
        'jdbc:oracle:thin:etl/"a hunter"@host',
        "etl/hunter@host",
        "etl:hunter@tcp(host:3306)/db",
    ],
)
def test_a_login_outside_a_url_goes_even_when_literals_are_kept(login):
    sql = f"create table t using jdbc options (url '{login}', dbtable 'north')"
    for kept in (without_credentials(sql, "databricks"), mask_message(sql, keep_literals=True)):
        assert "hunter" not in kept and "host" in kept and "north" in kept


@pytest.mark.parametrize(
    "message",
    [
        "Numeric value 'the dogs' hunter' is not recognized",
        'Syntax error: Expected end of input but got identifier "hunter" at [1:40]',
        "syntax error\nLINE 1: select 'O'Brien' , hunter",
        "bad text $x$hunter$x$ here",
    ],
)
def test_a_message_loses_values_whose_quotes_are_in_doubt(message):
    assert "hunter" not in mask_message(message)
