"""What an engineer would write first in DuckDB. It reads ids as integers, which is to its advantage.

python -m benchmarks.peers.self_join PAIRS.csv OUT.duckdb
"""

import sys

import duckdb

EDGES = """
create temp table edges as
with entries as (from read_csv(?, types = ['integer', 'integer']) where user_id != friend_id)
select user_id, friend_id from entries union select friend_id, user_id from entries
"""
RECOMMENDATIONS = """
create table recommendations as
with pairs as (
    select viewer.user_id, candidate.user_id as candidate_id, list(viewer.friend_id) as mutual_friends
    from edges as viewer
    join edges as candidate on viewer.friend_id = candidate.friend_id and viewer.user_id != candidate.user_id
    group by all
)
select
    pairs.user_id,
    candidate_id,
    row_number() over (partition by pairs.user_id order by len(mutual_friends) desc, candidate_id) as rank,
    len(mutual_friends) as mutual_friend_count,
    list_sort(mutual_friends)[:5] as mutual_friends_preview
from pairs
anti join edges on pairs.user_id = edges.user_id and candidate_id = edges.friend_id
qualify rank <= 10
"""
COMMON_FRIENDS = """
create table common_friends as
with pairs as (
    select
        earlier.user_id as user_a,
        later.user_id as user_b,
        list(earlier.friend_id::varchar order by earlier.friend_id) as mutual_friends
    from edges as earlier
    join edges as later on earlier.friend_id = later.friend_id and earlier.user_id < later.user_id
    group by all
)
select
    user_a::varchar as user_a,
    user_b::varchar as user_b,
    mutual_friends,
    len(mutual_friends)::integer as mutual_friend_count,
    edges.user_id is not null as are_friends
from pairs
left join edges on user_a = edges.user_id and user_b = edges.friend_id
"""

if __name__ == "__main__":
    duckdb.connect(sys.argv[2]).execute(EDGES, [sys.argv[1]]).execute(RECOMMENDATIONS)
