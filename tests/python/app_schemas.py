"""One invented community, as rows in the tables of four applications."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

from doc_examples import read_blocks
from oracle import Graph

TIME = "2020-01-01 12:00:00"


class Community:
    """Each pair is (initiator, other). A deactivated user keeps their row, and an erased user has none."""

    def __init__(self, first_id):
        self.random = random.Random(1)
        self.users = list(range(first_id, first_id + 60))
        # Three groups, so that a change leaves some lists as they were.
        groups = [self.users[start : start + 20] for start in (0, 20, 40)]
        pairs = [tuple(self.random.sample(pair, 2)) for group in groups for pair in combinations(group, 2)]
        self.random.shuffle(pairs)
        self.accepted, self.pending, self.declined = pairs[:150], pairs[150:180], pairs[180:195]
        self.blocks = [*pairs[195:200], pairs[0]]
        self.deactivated, self.undiscoverable, self.erased = {self.users[3]}, {self.users[24]}, set()

    def get_remaining_users(self):
        return [user for user in self.users if user not in self.erased]

    def make_pair_rows(self, pairs, columns, *, cascades=False, **values):
        """With `cascades`, an erasure has deleted the user's rows."""
        remaining = [pair for pair in pairs if not cascades or self.erased.isdisjoint(pair)]
        return [{**dict(zip(columns.split(), pair, strict=True)), **values} for pair in remaining]


@dataclass(frozen=True)
class Schema:
    ddl: str
    make_tables: Callable[[Community], dict[str, list[dict]]]
    features: tuple[str, ...]
    first_id: int = 1

    def load_tables(self, app, community):
        for table, rows in self.make_tables(community).items():
            app.execute(f"delete from {table}")
            has_id = {"id", '"ID"'} & set(rows[0])
            app.insert_rows(table, rows if has_id else [{"id": number, **row} for number, row in enumerate(rows, 1)])

    def make_graph(self, community):
        """What the oracle is given: the part of the community that this schema can store."""
        exclusions = [(*pair, "block") for pair in community.blocks]
        exclusions += [(*pair, "pending") for pair in community.pending]
        exclusions += [(*pair, "unfriended") for pair in community.declined if "declined" in self.features]
        return Graph(
            entries=list(community.accepted),
            friendless=set(community.users),
            exclusions=exclusions,
            inactive=community.erased | (community.deactivated if "deactivated" in self.features else set()),
            undiscoverable=community.undiscoverable if "undiscoverable" in self.features else set(),
        )


def make_rails_tables(community):
    statuses = enumerate([community.pending, community.accepted, community.declined])
    return {
        "users": [
            {
                "id": user,
                "name": f"User {user}",
                "email": f"{user}@example.com",
                "encrypted_password": "hash",
                "deleted_at": TIME if user in community.deactivated else None,
            }
            for user in community.get_remaining_users()
        ],
        "friendships": [
            row
            for status, pairs in statuses
            for row in community.make_pair_rows(pairs, "user_id friend_id", status=status, created_at=TIME)
        ],
        "blocks": community.make_pair_rows(community.blocks, "blocker_id blocked_id", created_at=TIME),
    }


BUDDYPRESS_DDL = """
    create table wp_users (
        "ID" bigint primary key, user_login varchar(60), user_pass varchar(255) default 'hash',
        user_nicename varchar(50), user_email varchar(100), user_url varchar(100), user_registered timestamp,
        user_activation_key varchar(255), user_status integer default 0, display_name varchar(250)
    );
    create table wp_bp_friends (
        id bigint primary key, initiator_user_id bigint, friend_user_id bigint, is_confirmed smallint,
        is_limited smallint default 0, date_created timestamp default now()
    );
    create table wp_member_blocks (id bigint primary key, user_id bigint, target_id bigint);
"""


def make_buddypress_tables(community):
    columns = "initiator_user_id friend_user_id"
    return {
        "wp_users": [
            {'"ID"': user, "user_login": f"user{user}", "user_status": int(user in community.deactivated)}
            for user in community.get_remaining_users()
        ],
        "wp_bp_friends": community.make_pair_rows(community.accepted, columns, is_confirmed=1)
        + community.make_pair_rows(community.pending, columns, is_confirmed=0),
        "wp_member_blocks": community.make_pair_rows(community.blocks, "user_id target_id"),
    }


DJANGO_DDL = """
    create table auth_user (
        id integer primary key, password varchar(128) default 'hash', last_login timestamptz,
        is_superuser boolean default false, username varchar(150), first_name varchar(150), last_name varchar(150),
        email varchar(254), is_staff boolean default false, is_active boolean, date_joined timestamptz default now()
    );
    create table friendship_friend (
        id integer primary key, created timestamptz default now(), from_user_id integer, to_user_id integer
    );
    create table friendship_friendshiprequest (
        id integer primary key, message text default '', created timestamptz default now(), rejected timestamptz,
        viewed timestamptz, from_user_id integer, to_user_id integer
    );
    create table friendship_block (
        id integer primary key, created timestamptz default now(), blocked_id integer, blocker_id integer
    );
"""


def make_django_tables(community):
    columns, both_directions = "from_user_id to_user_id", community.accepted + [(b, a) for a, b in community.accepted]
    requests = community.make_pair_rows(community.pending, columns, cascades=True, rejected=None)
    requests += community.make_pair_rows(community.declined, columns, cascades=True, rejected=TIME)
    return {
        "auth_user": [
            {"id": user, "username": f"user{user}", "is_active": user not in community.deactivated}
            for user in community.get_remaining_users()
        ],
        "friendship_friend": community.make_pair_rows(both_directions, columns, cascades=True),
        "friendship_friendshiprequest": requests,
        "friendship_block": community.make_pair_rows(community.blocks, "blocker_id blocked_id", cascades=True),
    }


MASTODON_PAIR_COLUMNS = """
    id bigint primary key, created_at timestamp default now(), updated_at timestamp default now(),
    account_id bigint, target_account_id bigint, uri varchar
"""
MASTODON_FOLLOW_COLUMNS = f"{MASTODON_PAIR_COLUMNS}, show_reblogs boolean default true, languages varchar[]"
MASTODON_DDL = f"""
    create table accounts (
        id bigint primary key, username varchar, domain varchar, private_key text default 'key',
        public_key text default 'key', created_at timestamp default now(), note text default '',
        display_name varchar default '', locked boolean default false, memorial boolean default false,
        moved_to_account_id bigint, fields jsonb default '[]', actor_type varchar, discoverable boolean,
        also_known_as varchar[] default '{{a}}', silenced_at timestamp, suspended_at timestamp,
        hide_collections boolean
    );
    create table follows ({MASTODON_FOLLOW_COLUMNS});
    create table follow_requests ({MASTODON_FOLLOW_COLUMNS});
    create table blocks ({MASTODON_PAIR_COLUMNS});
"""


def make_mastodon_tables(community):
    tables = {"follows": community.accepted, "follow_requests": community.pending, "blocks": community.blocks}
    return {
        "accounts": [
            {
                "id": user,
                "username": f"user{user}",
                "discoverable": None if user in community.undiscoverable else True,
                "suspended_at": TIME if user in community.deactivated else None,
            }
            for user in community.get_remaining_users()
        ],
        **{
            table: community.make_pair_rows(pairs, "account_id target_account_id", cascades=True)
            for table, pairs in tables.items()
        },
    }


# In the order of their commands in docs/guide.md.
SCHEMAS = {
    "rails": Schema(read_blocks("guide.md", "sql")[0], make_rails_tables, ("declined", "deactivated")),
    "buddypress": Schema(BUDDYPRESS_DDL, make_buddypress_tables, ("deactivated",)),
    "django": Schema(DJANGO_DDL, make_django_tables, ("declined", "deactivated")),
    "mastodon": Schema(MASTODON_DDL, make_mastodon_tables, ("deactivated", "undiscoverable"), 109_000_000_000_000_001),
}
