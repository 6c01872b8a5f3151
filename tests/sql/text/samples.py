"""SQL in which each literal is either a name or data. Data holds the text `hunter` or `7731`."""

# ruff: noqa: E501

import json
from pathlib import Path

DIALECTS = ("snowflake", "bigquery", "databricks")
CASES = [
    json.loads(line)
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.jsonl"))
    for line in path.read_text().splitlines()
]

_SNOWFLAKE = r"""
insert into u select a, 'hunter''s', $$hunter$$, x'7731', 7731.5e-2, .7731 from t -- hunter
insert into u select a, b from t where a in ('hunter', 'b', 'c', 'd', 'e') limit 7731 // hunter
insert into identifier('d.s.' || 'u') select identifier('a'), 'hunter' from table('t')
set n = 'd.s.t'; set v = 'hunter'; insert into u select a, $v from identifier($n)
set (n, v) = ('t', 'hunter'); insert into u select a, $v from table($n)
execute immediate 'insert into u select a, ''hunter'' from t group by 1 /* hunter */'
execute immediate $$ execute immediate 'insert into u select a, 7731 from identifier(''t'')' $$
set n = 't'; execute immediate $$insert into u select a, 'hunter' from identifier($n)$$
begin let v := 'hunter'; let q := 'insert into u select a, ''' || v || ''' from t'; execute immediate :q; end
begin let q := 'insert into u select a, '''; q := q || 'hunter'; q := q || ''' from t'; execute immediate :q; end
begin execute immediate 'insert into u select a, ''hunter'' from t where b = ''hunter' || d || 'hunter'' and a > 7731'; end
begin execute immediate 'insert into u select a, b from t where b = ' || quote || 'hunter' || quote; end
begin execute immediate 'insert into u select a, b from t where a > ' || n || iff(f, ' and b = ''hunter''', ''); end
create procedure p(n text, v text) returns int language sql as $$ begin let q := 'insert into u select a, 7731 from ' || n; execute immediate :q; end $$; call p('t', 'hunter')
create procedure p() returns int language javascript as $$ var key = "hunter" $$
create function f(x int) returns int as 'x + 7731'; insert into u select f(a), b from t
create task k schedule = 'hunter' as insert into u select a, 7731 from t
copy into u from 's3://AKIA:hunter/2@lake/in/?sig=hunter' credentials = (aws_secret_key = 'hunter')
copy into 'azure://a.blob.core.windows.net/out' from t encryption = (master_key = "hunter")
copy into u from @inbox/2026/*.csv pattern = 'hunter'
copy into u from '@inbox/new files/' files = ('hunter')
create stage inbox url = 's3://lake/in' credentials = (aws_key_id = 'hunter')
create user etl password = hunter-2 comment = 'hunter'
update u set url = 'https://hunter/x', location = 'hunter', b = t.b from t
create table v as select * from t pivot (sum(b * 7731) for a in ('x', 2)) where 1 = 7731
create table v as select * ilike 'a%' from t where a ilike 'hunter'
create table account as select x.a from t x join logins y on x.token = y.token
create table v as select * from t pivot (sum(b) for a in ('Basic Membership', 'auth'))
insert into u select $2, $1 from t order by 2 desc, a + 7731, 1 limit 7731
insert into u select a, max(b) from t group by rollup (1), f(7731) having max(b) > 7731
insert into u select trim(both from 'hunter'), a is distinct from 'hunter' from t
insert into u select dateadd('day', 7731, a), b::number(38, 2) + interval '7731 days' from t
insert into u select date_part(year from '7731-01-01'), max(b) over (order by a, 7731) from t order by 7731 in (a)
copy into u from s3://AKIA:hunter@lake/in/*.csv?sig=hunter storage_integration = i
create row access policy p as (location text) returns boolean -> location = 'hunter'
create table v as select * from t match_recognize (order by a measures b as m, 7731 as n pattern (z) define z as a > 7731)
insert into u values (7731, 'hunter'), (2, null), ((select max(a) from t), 'hunter'), (3, 'c')
"""
_BIGQUERY = r'''
insert into u select a, concat("hunter", r'hunter\'', b'hunter', """hun"ter""", 0x7731) from t # hunter
insert into u select a-7731, b-7731-t.a from my-project-42.s.t t, other-7.s.w
insert into u select a, b from s.events_20260101 where _table_suffix > '7731'
declare n string default 't'; declare v default 'hunter'; execute immediate format("insert into u select a, '%s' from %s", v, n)
declare n default 'ord'; execute immediate concat('insert into u select a, 7731 from ', n, 'ers')
execute immediate 'insert into u select a, @v from t' using 'hunter' as v
execute immediate (select q from queries where name = 'hunter')
execute immediate 'insert into u select a, "' || quoted() || 'hunter" from t'
set @@dataset_id = 'other'; insert into u select a, 'hunter' from t
create procedure s.p(n string, v string) begin execute immediate 'insert into u select a, 7731 from ' || n; end; call s.p('t', 'hunter'); call s.p('w', 'hunter')
declare folder default 'gs://out/'; export data options (uri = folder || '*.csv', format = 'hunter') as select a from t
load data into u from files (format = 'hunter', uris = ['gs://in/a', 'gs://in/b', 'gs://in/c', 'gs://in/d'])
create external table e options (description = 'hunter', uris = ['gs://in/*.csv'])
create table v as select * from t pivot (sum(b) for a in (1, -2, 3, 4, 5)) where b in (7731, 2, 3, 4)
insert into u from t |> where a > 7731 |> aggregate sum(b) group by a |> order by 1 |> limit 7731
execute immediate format("insert into u select a, %T from t where b = '%t hunter' and a > %d", 'hunter', now(), 7731)
assert function > 0 as 'hunter'
create temp function f(x int64) returns int64 language js as "return 'hunter'"; insert into u select f(a), b from t
'''
_DATABRICKS = r"""
create view v with metrics language yaml as $${source: t, comment: hunter, filter: "b = 'hunter'", measures: [{name: m, expr: sum(a * 7731), synonyms: [hunter]}]} # hunter$$
alter view v as $$ hunter: [ $$
insert into u select a, concat(r'hunter\', "hunter", 7731L, 7731.5BD) from t /* a /* hunter */ hunter */
insert into u select 1a, b from 2026_sales version as of 7731
insert into u select a, b from t@20260101000000000
declare variable n = 't'; set var n = 'w'; insert into u select a, 'hunter' from identifier(n)
use catalog 'other'; insert into u select a, 'hunter' from s.t
insert into u select a, b from table_changes('d.s.t', 7731)
create table v as select * from read_files('s3://lake/in', format => 'hunter', awsSecretKey => 'hunter')
create table v as select * from delta.`s3://AKIA:hunter@lake/in`
create table v location 'abfss://box@a.dfs.core.windows.net/v' comment 'hunter'
create table v using csv options ('path' = '/mnt/in', password 'hunter', url 'jdbc:x://hunter')
copy into u from 's3://lake/in' with (credential (aws_secret_key = 'hunter')) fileformat = csv
load data inpath '/mnt/in' into table u
insert overwrite directory 's3://lake/out' select a, 'hunter' from t
create table v as select stack(2, a, 7731, b, 'hunter') as (x, y) from t
create table v as select named_struct('x', a::map<string, int>, 'y', 'hunter') as s, b['k'] = 'hunter' as c, b:x['y'] from t
create table v as select get_json_object(a, '$.x[?(@.y == "hunter")]') as x, b['k'], array('hunter')[0], named_struct('n', 'hunter') as s from t
set report.email = hunter@example.com
set fs.azure.account.key.a.dfs.core.windows.net = hunter/2==
set spark.hadoop.fs.s3a.secret.key=hunter; insert into u select a, b from t
"""
SAMPLES = [
    (dialect, sql)
    for dialect, text in zip(DIALECTS, (_SNOWFLAKE, _BIGQUERY, _DATABRICKS), strict=True)
    for sql in text.strip().splitlines()
]


def leaks(text):
    return "hunter" in text or "7731" in text
