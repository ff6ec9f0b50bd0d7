-- One row per reason for rejecting an input row, with the location of its first occurrence.
select
    reason,
    count(*) as row_count,
    first(file order by file, line) as file,
    first(line order by file, line) as line
from input_issues
group by reason
order by row_count desc, reason asc
limit 10
