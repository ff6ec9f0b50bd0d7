{{ config(enabled=mutuals.is_evaluating(), materialized='mutuals_view') }}
-- In an evaluation, the graph is linked from these alone.

select * exclude (is_hidden) from {{ ref('eval_mutuals__split') }}  -- noqa: AM04
where not is_hidden
