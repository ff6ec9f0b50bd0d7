-- One row per band of friend counts, each twice as wide as the last, and one for those who hide their friends.
with coverage as (
    {coverage}
),

band_counts as (
    select
        length(ltrim(bin(friend_count), '0')) as band,
        count(*) as user_count,
        count(*) filter (candidate_count = 0) as no_candidate_count,
        count(*) filter (candidate_count between 1 and $coverage_threshold - 1) as few_candidates_count
    from coverage
    group by band
),

bands as (
    select unnest(generate_series(min(band), max(band))) as band from band_counts
    union
    select band from band_counts
)

select
    (1 << bands.band) // 2 as low,
    (1 << bands.band) - 1 as high,
    coalesce(band_counts.user_count, 0) as user_count,
    coalesce(band_counts.no_candidate_count, 0) as no_candidate_count,
    coalesce(band_counts.few_candidates_count, 0) as few_candidates_count
from bands
left join band_counts on bands.band is not distinct from band_counts.band
order by bands.band nulls last
