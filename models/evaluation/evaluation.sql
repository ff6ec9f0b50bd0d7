{{ config(enabled=mutuals.is_evaluating()) }}
{% set k = mutuals.get_top_k() %}

with hidden_counts as (
    select
        user_key,
        friend_count,
        count(*) as hidden_count,
        count(*) filter (where is_within_two_hops) as near_count
    from {{ ref('eval_mutuals__hidden') }}
    group by user_key, friend_count
),

ideals as (
    select
        rank as hit_count,
        sum({{ mutuals.discount_gain('rank') }}) over (order by rank) as gain
    from (select unnest(generate_series(1, max(hidden_count))) as rank from hidden_counts) as ranks
),

bands (band_order, band, min_friend_count, max_friend_count) as (
    values
    (0, 'all', 0, null),
    (1, '0', 0, 0),
    (2, '1-4', 1, 4),
    (3, '5-19', 5, 19),
    (4, '20-99', 20, 99),
    (5, '100+', 100, null)
),

measures as (
    select
        outcomes.score,
        bands.band_order,
        bands.band,
        hidden_counts.*,
        outcomes.hit_count / {{ k }} as precision,
        outcomes.hit_count / hidden_counts.hidden_count as recall,
        cast(outcomes.gain as double) / cast(ideals.gain as double) as ndcg,
        least(outcomes.hit_count, 1) as hit_rate
    from {{ ref('eval_mutuals__outcomes') }} as outcomes
    inner join hidden_counts on outcomes.user_key = hidden_counts.user_key
    inner join ideals on least(hidden_counts.hidden_count, {{ k }}) = ideals.hit_count
    inner join bands
        on hidden_counts.friend_count between bands.min_friend_count and coalesce(bands.max_friend_count, hidden_counts.friend_count)
),

-- Where the baseline ties with a score, it is placed behind it.
places as (
    select
        score,
        band,
        row_number() over (
            partition by band
            order by {{ mutuals.mean_agg('recall') }} desc, {{ mutuals.mean_agg('ndcg') }} desc, score = 'most_popular' asc, score asc
        ) as place
    from measures
    group by score, band
),

leaders as (
    select measures.* from measures
    inner join places on measures.score = places.score and measures.band = places.band
    where places.place = 1
),

-- Users differ far more than scores do, so scores are compared user by user.
paired as (
    select
        measures.*,
        places.place,
        leaders.recall - measures.recall as recall_gap
    from measures
    inner join places on measures.score = places.score and measures.band = places.band
    inner join leaders on measures.band = leaders.band and measures.user_key = leaders.user_key
),

averages as (
    select
        score,
        band,
        band_order,
        cast(place as integer) as place,
        count(*) as user_count,
        cast(sum(hidden_count) as bigint) as hidden_count,
        -- Each mean has a 95% interval, whose ends stay within what the mean can be.
        {% for name, lowest in [('precision', 0), ('recall', 0), ('ndcg', 0), ('hit_rate', 0), ('recall_gap', -1)] %}
            {% set margin = '1.959964 * stddev_samp(' ~ name ~ ') / sqrt(count(*))' %}
            {{ mutuals.mean_agg(name) }} as {{ name }},
            if(count(*) > 1, greatest(round(favg({{ name }}) - {{ margin }}, 10), {{ lowest }}), null) as {{ name }}_low,
            if(count(*) > 1, least(round(favg({{ name }}) + {{ margin }}, 10), 1), null) as {{ name }}_high,
        {% endfor %}
        sum(near_count) / sum(hidden_count) as two_hop_share,
        {{ mutuals.mean_agg('least(near_count, ' ~ k ~ ') / hidden_count') }} as recall_ceiling
    from paired
    group by score, band, band_order, place
)

select
    averages.*,
    -- The interval rests on the normal approximation, which a handful of users cannot bear.
    averages.user_count >= 30 and averages.recall_gap_low > 0 as is_behind,
    cast({{ k }} as integer) as k,
    '{{ mutuals.get_split_method() }}' as split,
    cast({{ mutuals.get_hidden_percent() }} as integer) as hidden_percent,
    cast({{ mutuals.get_setting('seed') if mutuals.get_split_method() == 'hash' else 'null' }} as bigint) as seed,
    rule.friendship_rule,
    cast({{ mutuals.get_setting('min_mutual_friends') }} as bigint) as min_mutual_friends,
    {{ mutuals.get_setting('cold_start') }} as cold_start,
    {{ mutuals.select_score_settings() }},
    {{ mutuals.get_recorded_source_name('input', 'source.input') }} as input,
    cast('{{ run_started_at.strftime("%Y-%m-%d %H:%M:%S.%f") }}' as timestamp) as evaluated_at
from averages
cross join {{ ref('int_mutuals__rule') }} as rule
cross join {{ ref('stg_mutuals__input') }} as source
order by averages.band_order, averages.place
