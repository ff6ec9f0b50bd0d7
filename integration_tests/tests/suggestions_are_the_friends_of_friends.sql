-- Worked out from seeds/requests.csv: each pair of strangers with a mutual friend, both ways round.
with pairs (one, other, mutual_friend_count) as (
    values ('ash', 'elm', 2), ('birch', 'cedar', 2), ('birch', 'fir', 1), ('cedar', 'fir', 1), ('elm', 'hazel', 1)
),

expected as (
    select one, other, mutual_friend_count from pairs
    union all
    select other, one, mutual_friend_count from pairs
),

actual as (
    select handle, suggested_handle, mutual_friend_count from {{ ref('people_you_may_know') }}
)

(select * from expected except all select * from actual)
union all
(select * from actual except all select * from expected)
