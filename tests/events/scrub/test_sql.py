import pytest

from bridge.events.scrub.dialects import possible_dialects
from bridge.events.scrub.sql import MAX_SQL_CHARS, scrub_sql


def masked(sql, dialect="", systems=(), **options):
    return scrub_sql(sql, possible_dialects(dialect, systems), **options)


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", "select 'it''s', \"it's\", 7", "select '***', \"it's\", 7"),
        ("postgres", r"select E'a\'b', 1", "select '***', 1"),
        ("postgres", r"select a like b escape '\' from t", "select a like b escape '***' from t"),
        ("postgres", r"select 'a\'b c \'d'", "select '***'"),
        ("postgres", "select $$it's$$, $f$ $$ $f$, a$b$, $1", "select '***', '***', a$b$, $1"),
        ("postgres", "select /* a /* b */ it's */ 1 -- it's\n, 2", "select /* *** */ 1 /* *** */\n, 2"),
        ("postgres", "select a #> '{b}', '--', 1", "select a #> '***', '***', 1"),
        ("bigquery", "select \"a\", '''b'c\nd''', r\"\\d\" from `p.it's`", "select '***', '***', r'***' from `p.it's`"),
        ("bigquery", 'select """a"b""" # it\'s', "select '***' /* *** */"),
        ("mysql", 'select 1--1, \'a\nb\', "c\\"d"', "select 1--1, '***', '***'"),
        ("spark", r"select r'a\', 1", "select '***', 1"),
        ("snowflake", 'select "Name" // it\'s\nfrom t', 'select "Name" /* *** */\nfrom t'),
        ("oracle", "select q'[it's]', nq'!a'b!' from t", "select '***', '***' from t"),
        ("mssql", "select [it's], N'a' from #t", "select [it's], N'***' from #t"),
        ("oracle", "alter user a identified by pw replace old", "alter user a identified by *** replace ***"),
        ("oracle", 'create user a identified by "p w"', "create user a identified by ***"),
        ("oracle", "connect scott/pw@db", "connect ***"),
        ("snowflake", 'create user a password = "pw"', "create user a password = ***"),
        ("teradata", "create user a as password=pw", "create user a as password=***"),
        ("redshift", "create user a password pw", "create user a password ***"),
        ("spark", "set fs.s3a.secret.key=a/b; select 1", "set fs.s3a.secret.key=***; select 1"),
        ("postgres", "update u set password = 123456", "update u set password = ***"),
    ],
)
def test_strings_comments_and_bare_passwords_are_masked(dialect, sql, expected):
    assert masked(sql, dialect) == expected


@pytest.mark.parametrize(
    "sql",
    [
        "select password, token from password_resets r join u on r.password = u.password",
        "create table users (password text, secret int)",
        "select a from t connect by prior a = b",
        "select count(*)/2 from t",
    ],
)
def test_code_is_left_alone(sql):
    assert masked(sql) == sql


@pytest.mark.parametrize(
    ("systems", "is_name"),
    [
        (["postgres://db:5432", "gs://lake"], True),
        (["jdbc:oracle:thin:@db", "snowflake://a"], True),
        (["bigquery"], False),
        (["postgres://db:5432", "mysql://db"], False),
        (["postgres://db:5432", "acme://crm"], False),
        (["gs://lake"], False),
        ([], False),
    ],
)
def test_double_quotes_are_a_name_only_where_every_hint_says_so(systems, is_name):
    assert masked('select "a"', systems=systems) == ('select "a"' if is_name else "select '***'")


@pytest.mark.parametrize("keep_literals", [False, True])
@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "select 'cut sho"),
        ("postgres", "select $a$ cut"),
        ("postgres", "select /* /* */ cut"),
        ("mysql", "select /* /* */ stray */"),
        ("mysql", r"select 'a\'cut"),
        ("bigquery", "select '''a' cut"),
        ("", r"select 'a\', 'b'"),
        ("postgres", "select 1" + " " * MAX_SQL_CHARS),
    ],
    ids=lambda value: value[:24],
)
def test_sql_that_cannot_be_read_safely_is_dropped(dialect, sql, keep_literals):
    assert masked(sql, dialect, keep_literals=keep_literals) is None


def test_full_keeps_ordinary_literals_and_comments():
    sql = "-- daily\nselect replace(a, 'x', 'it''s') from t join u using (id) where t.customer_key = 'NL'"
    assert masked(sql, "postgres", keep_literals=True) == sql


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("redshift", "copy t from 'kept' credentials 'hunter2'"),
        ("redshift", "copy t from 'kept' access_key_id 'hunter2' secret_access_key 'hunter2'"),
        ("snowflake", "create stage s url='kept' credentials=(aws_key_id='hunter2' aws_secret_key='hunter2')"),
        ("postgres", "alter role a encrypted password E'hunter2' valid until 'kept'"),
        ("postgres", "select dblink('host=kept password=hunter2', 'select 1')"),
        ("postgres", "select pgp_sym_encrypt(lower(a), 'hunter2'), 'kept'"),
        ("postgres", "do $$ begin create role a password 'hunter2'; end $$; select 'kept'"),
        ("postgres", "select 'kept' -- password: hunter2"),
        ("mysql", "create user 'kept' identified with sha256_password by 'hunter2'"),
        ("mysql", "set password for 'kept' = 'hunter2'"),
        ("mssql", "create login a with password = N'hunter2', name = 'kept'"),
        ("spark", "create table t using jdbc options (url 'jdbc:mysql://u:hunter2@kept/d', 'password' 'hunter2')"),
        ("spark", "alter table t set tblproperties ('fs.azure.account.key.kept' = 'hunter2')"),
        ("clickhouse", "select * from s3('url', 'id', 'hunter2') where a = 'kept'"),
    ],
)
def test_full_still_removes_credentials(dialect, sql):
    scrubbed = masked(sql, dialect, keep_literals=True)
    assert "hunter2" not in scrubbed
    assert "kept" in scrubbed
