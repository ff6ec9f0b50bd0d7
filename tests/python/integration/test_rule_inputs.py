"""The users and exclusions inputs: what they accept, and that any doubt stops the build before results change."""

import duckdb
import pytest
from dbt_driver import Project
from oracle import COLUMNS
from random_graphs import write_csv

FRIENDS = "user_id,friend_id\n" + "".join(f"1,{leaf}\n" for leaf in range(2, 9))
USERS = "user_id,is_active\n2,true\n"
EXCLUSIONS = "user_id,other_id,kind\n2,3,block\n"
EXPIRING = "user_id,other_id,kind,expires_at\n"
STAGED = {
    "users": "select user_id, name, is_active, is_discoverable, hides_friends "
    "from main_mutuals_work.stg_mutuals__users order by all",
    "exclusions": "select user_id, other_id, kind from main_mutuals_work.stg_mutuals__exclusions "
    "where is_in_force order by all",
}
ONLY_STAGING = ["--select", "+stg_mutuals__users", "+stg_mutuals__exclusions"]
slow = pytest.mark.slow


class Inputs:
    """A built project whose files change while its settings do not, which spares dbt from parsing it again."""

    def __init__(self, directory):
        self.project = Project(directory, "scratch")
        self.paths = {name: directory / f"{name}.csv" for name in ("input", "users", "exclusions")}
        self.results = self.read_snapshot(self.build())

    def build(self, *arguments, users=USERS, exclusions=EXCLUSIONS, **options):
        for path, text in zip(self.paths.values(), (FRIENDS, users, exclusions), strict=True):
            path.unlink(missing_ok=True)
            if text is not None:
                path.write_text(text, "utf-8")
        return self.project.build(*arguments, **self.paths, **{"as_of": "2030-06-15 12:00:00", **options})

    def stage_rows(self, **files):
        (name,) = files
        return self.build(*ONLY_STAGING, command="run", **files).fetch_rows(STAGED[name])

    def get_error(self, **files):
        built = self.build(fails=True, **files)
        assert self.read_snapshot(built) == self.results
        assert "mutuals: " in built.error
        return built.error

    @staticmethod
    def read_snapshot(built):
        return {table: built.fetch_rows(f"from {table} order by all") for table in COLUMNS}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return Inputs(tmp_path_factory.mktemp("rule_inputs"))


def test_flags_and_headers_as_spreadsheets_spell_them(inputs):
    spellings = [("TRUE", "False"), ("Yes", "no"), ("y", "N"), ("1", "0"), ("1.0", "0.0"), (" t ", "f"), ("WAHR", "否")]
    rows = "".join(f"{id_},x,{yes},{no},Ann\n" for id_, (yes, no) in enumerate(spellings, 1))
    users = f"User ID,last_active_at,Hides-Friends,isActive,Name\n{rows}1,y,1,0,\n,,,,\n"
    assert inputs.stage_rows(users=users) == [(str(id_), "Ann", False, True, True) for id_ in range(1, 8)]


# Each a moment before as_of, or on it, and a moment after.
TIMES = [
    ("2030-06-15", "2030-06-16"),
    ("2030-06-15 12:00:00", "2030-06-15T12:00:00.5Z"),
    ("2030-06-15T13:59:00+02:00", "2030-06-15 07:01-0500"),
    ("2030-06-15 17:29:00+05:30", "2030-06-15 08:31:00 -03:30"),
    ("2030-06-15 12:30:00 AM", "2030-06-15 1:00:00 PM"),
    ("2030/6/15 9:05", "2030.06.15 12:01 UTC"),
    ("15/06/2030", "16/06/2030"),
    ("6/15/2030 11:59 AM", "6/15/30 12:01 PM"),
    ("07.06.2030", "06.07.2030"),
    ("01/02/2030", "01/02/2031"),
    ("15-Jun-30", "16 June 2030"),
    ("June 15, 2030", "Sunday, June 16th, 2030"),
    ("May 1, 2030", "Sept 1 2030"),
    ("2030年6月15日", "2030年6月16日"),
    ("20300615", "20300616"),
    ("47649.49", "47649.51"),
    ("1907755200", "1907755201"),
    ("1907755199000", "1907755201000"),
    ("1970-01-02", "9999-12-31 23:59:59"),
    *(("1999-12-31", never) for never in ["", "never", "NULL", "N/A", "0001-01-01T00:00:00Z", "1970-01-01 00:00:00"]),
]


@slow
def test_a_deleted_banned_or_suspended_user_is_inactive(inputs):
    rows = "1,Active,,no\n2,DELETED,,no\n3,active,2026-12-01,no\n4,active,,yes\n"
    staged = inputs.stage_rows(users=f"id,status,deleted_at,is_suspended\n{rows}")
    assert [is_active for _, _, is_active, *_ in staged] == [True, False, False, False]


@slow
def test_a_soft_deleted_exclusion_no_longer_applies(inputs):
    rows = "2,3,block,2026-01-01\n2,4,block,\n2,5,unfriended,2026-01-01\n2,6,block,0001-01-01T00:00:00Z\n"
    staged = inputs.stage_rows(exclusions=f"user_id,other_id,kind,deleted_at\n{rows}")
    assert staged == [("2", "4", "block"), ("2", "5", "unfriended"), ("2", "6", "block")]


@slow
def test_a_privacy_column_that_cannot_be_read_stops_the_build(inputs):
    suspects = "banned_until hide_from_suggestions deletion_requested_at locked_at silenced_at is_spam pymk_opt_out"
    suspects += " closed_at unlisted protected is_public show_friends friend_list_public deleted_by banReason memorial"
    others = "bio public_key email_opt_out unlock_token suspended_at suspension_reason"
    others += " blocked_count avatar_removed_at banner"
    error = inputs.get_error(users=f"id,{suspects} {others}\n1\n".replace(" ", ","))
    assert f"would be ignored: {suspects.replace(' ', ', ')}." in error


@slow
def test_a_category_with_a_restricting_value_stops_the_build(inputs):
    users = "id,role,accountType,plan_type,bio\n1,USER,public,free,x\n2,BANNED,PRIVATE,pro,a private person\n"
    assert "would be ignored: role, accountType." in inputs.get_error(users=users)


@slow
def test_each_spelling_of_a_deletion_makes_a_user_inactive(inputs):
    markers = {"soft_deleted": "t", "account_deleted": "1", "is_delete": "1", "del_flag": "1"}
    markers |= dict.fromkeys(["delete_time", "deletion_date", "erased_at", "terminated_at", "suspend_at"], "2026-01-01")
    rows = [f"{index},{',' * index}{value}" for index, value in enumerate(markers.values())]
    users = "\n".join([f"id,{','.join(markers)}", *rows, "9,f,0,0,0,1970-01-01 00:00:00,1/1/1900,9999-12-31,,"])
    assert [is_active for _, _, is_active, *_ in inputs.stage_rows(users=users)] == [False] * len(markers) + [True]


def test_times_as_spreadsheets_and_databases_spell_them(inputs):
    rows = [
        f'2,{number},Block,"{past}"\n3,{number}, PENDING ,"{future}"\n' for number, (past, future) in enumerate(TIMES)
    ]
    found = inputs.stage_rows(exclusions=EXPIRING + "".join(rows))
    assert found == sorted(("3", str(number), "pending") for number in range(len(TIMES)))


@pytest.mark.parametrize(("hint", "kept"), [("31/01/2030", "3"), pytest.param("01/31/2030", "4", marks=slow)])
def test_another_row_determines_the_order_of_day_and_month(inputs, hint, kept):
    rows = f"2,3,block,01/12/2030\n2,4,block,12/01/2030\n2,5,block,{hint}\n"
    assert inputs.stage_rows(exclusions=EXPIRING + rows) == [("2", kept, "block")]


@slow
def test_a_header_alone_excludes_nobody(inputs):
    assert inputs.stage_rows(exclusions=EXPIRING) == []


@slow
def test_one_matching_id_far_down_is_enough(inputs):
    rows = "".join(f"ghost{number},no\n" for number in range(2000))
    assert len(inputs.stage_rows(users=f"user_id,is_active\n{rows}8,no\n")) == 2001


ERROR_CASES = [
    ({"exclusions": EXCLUSIONS + "2,4,blocked\n"}, 'kind is "blocked" in the row for 2 and 4'),
    ({"users": USERS + "3,\n"}, "is_active is empty for user 3"),
    ({"users": USERS + "2,false\n"}, "user 2 that differ in is_active"),
    ({"users": "user_id,hide_friends\n2,true\n"}, "looks like hides_friends"),
    ({"exclusions": "user_id,other_id,kind\nu2,u3,block\n"}, "no id in exclusions matches"),
]
MORE_ERROR_CASES = [
    ({"users": None}, "users.csv"),
    ({"exclusions": None}, "exclusions.csv"),
    ({"exclusions": ""}, "exclusions"),
    ({"users": USERS + "3,maybe\n"}, 'is_active is "maybe" for user 3'),
    ({"users": USERS + ",false\n"}, "empty user_id"),
    ({"users": "user_id,name\n2,Ann\n2,Bob\n"}, "user 2 that differ in name"),
    ({"users": "user_id,is_active\n02,false\n"}, "no id in users matches"),
    ({"users": "person,is_active\n2,false\n"}, "no column user_id"),
    ({"users": "user_id,is_minor\n2,false\n"}, "'is_minor', which looks like a boundary"),
    ({"users": "user_id,status\n2,active\n3,7\n"}, "(status: 7). Set users_status_map"),
    ({"users": "user_id,is_active,Is Active\n2,true,false\n"}, "two columns for is_active"),
    *(
        ({"users": f"user_id,{header}\n2,true\n"}, f"looks like {flag}")
        for flag, headers in {
            "is_active": ["is_actvie", "actve", "inactive", "enabled"],
            "is_discoverable": ["is_dicoverable", "discoverable"],
            "hides_friends": ["hides_freinds", "friend_list_hidden"],
        }.items()
        for header in headers
    ),
    ({"exclusions": EXCLUSIONS + "2,4,\n"}, "kind is empty"),
    ({"exclusions": EXCLUSIONS + "2,,block\n"}, 'empty other_id, whose user_id is "2"'),
    ({"exclusions": EXCLUSIONS + "2,4.0,block\n"}, "a spreadsheet reformatted"),
    ({"exclusions": EXCLUSIONS + "2,1.23457E+17,block\n"}, "a spreadsheet reformatted"),
    ({"exclusions": "user_id,other_id\n2,3\n"}, "no column kind"),
    ({"exclusions": "user_id,other_id,kind,expiry\n2,3,block,\n"}, "looks like expires_at"),
    ({"exclusions": EXPIRING + "2,3,mute,2001-01-01\n"}, 'kind is "mute"'),
    *(
        ({"exclusions": f"{EXPIRING}2,3,block,{time}\n"}, f'expires_at is "{time}"')
        for time in ["soon", "0", "2030-02-30", "30-06-16", "2030-06-15 10:00:00 EST"]
    ),
    ({"exclusions": EXPIRING + "2,3,block,01/12/2030\n"}, "whether the day or the month comes first"),
    ({"as_of": "01/12/2030"}, "as_of cannot be"),
    ({"as_of": "yesterday's"}, "as_of cannot be"),
]


@pytest.mark.parametrize(
    ("files", "words"), ERROR_CASES + [pytest.param(*case, marks=slow) for case in MORE_ERROR_CASES]
)
def test_an_ambiguous_input_stops_the_build_and_keeps_the_results(inputs, files, words):
    assert words in inputs.get_error(**files)


@slow
def test_exclusions_expire_against_now_by_default(inputs):
    built = inputs.build(
        *ONLY_STAGING, exclusions=EXPIRING + "2,3,block,2020-01-01\n2,4,block,2999-01-01\n", as_of=None, command="run"
    )
    assert built.fetch_rows(STAGED["exclusions"]) == [("2", "4", "block")]


def write_parquet(path, query):
    duckdb.sql(query).write_parquet(str(path))
    return path


@slow
@pytest.mark.parametrize("graph_type", ["bigint", "varchar"])
def test_ids_match_across_types(build, tmp_path, graph_type):
    friends = f"select 1::{graph_type} as user_id, range::{graph_type} as friend_id from range(2, 6)"
    exclusions = "select 2 as user_id, 3.0::double as other_id, 'block' as kind, timestamptz '2999-01-01' as expires_at"
    built = build(
        input=write_parquet(tmp_path / "friends.parquet", friends),
        exclusions=write_parquet(tmp_path / "exclusions.parquet", exclusions),
        users=write_csv(tmp_path / "users.csv", "user_id,is_active", [(4, "no"), ("ghost", "no")]),
    )
    pairs = built.fetch_rows("select user_id || '>' || candidate_id from recommendations order by all")
    assert pairs == [("2>5",), ("3>5",), ("5>2",), ("5>3",)]
    assert built.fetch_rows("select distinct lower(typeof(user_id)) from users") == [(graph_type,)]


@slow
@pytest.mark.parametrize("id_", ["003", "3.2"])
def test_an_id_is_not_cast_into_somebody_else(build, tmp_path, id_):
    built = build(
        input=write_parquet(
            tmp_path / "friends.parquet", "select 1 as user_id, range::int as friend_id from range(2, 6)"
        ),
        exclusions=write_csv(tmp_path / "exclusions.csv", "user_id,other_id,kind", [(2, id_, "block")]),
        fails=True,
    )
    assert "Write it exactly as the friend data does" in built.error


@slow
@pytest.mark.parametrize("id_", ["9007199254740994::double", "16777218::float"])
def test_a_float_id_that_may_be_rounded_stops_the_build(build, tmp_path, id_):
    blocks = write_parquet(tmp_path / "blocks.parquet", f"select 2 as user_id, {id_} as other_id")
    built = build(input=write_csv(tmp_path / "f.csv", "user_id,friend_id", [(1, 2)]), exclusions=blocks, fails=True)
    assert "a floating-point number that may have lost digits" in built.error


@slow
def test_an_unknown_kind_of_source_is_named(build, tmp_path):
    built = build(exclusions=f"mute={write_csv(tmp_path / 'mutes.csv', 'user_id,other_id', [])}", fails=True)
    assert "mute is no kind of exclusion" in built.error


@slow
def test_exclusions_that_match_nobody_are_counted(inputs):
    built = inputs.build(exclusions=EXCLUSIONS + "2,77,block\n3,77,block\n77,4,block\n99,4,pending\n")
    assert [line for line in built.messages if "match nobody: 2, such as '77'" in line]
