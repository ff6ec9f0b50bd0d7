-- Waits for the checks on every input, so that a rejected build leaves this table as it was.
-- depends_on: {{ ref('int_mutuals__job') }}

select
    file,
    line,
    reason
from {{ ref('stg_mutuals__entries') }}
where reason is not null
order by file, line
