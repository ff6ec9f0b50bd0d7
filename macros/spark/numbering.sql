{#
    A window without a partition would sort every row on one task. Instead 255 rows, chosen by hash, split the order
    into ranges, and each range is numbered apart. Spark's own range partitioner will not do: it samples at random,
    so the sizes of the ranges might not be those of the ranges that get numbered.
#}
{% macro spark__add_row_number(rows, order) -%}
    with sortable as (
        select *, struct({{ order }}) as sort_key from {{ rows }}
    ),

    boundaries as (
        select sort_array(collect_list(sort_key)) as boundaries
        from (select sort_key from sortable order by xxhash64(sort_key), sort_key limit 255)
    ),

    ranged as (
        select /*+ broadcast(boundaries) */
            sortable.*,
            -- A binary search for the number of boundaries at or below the row.
            aggregate(
                array(128, 64, 32, 16, 8, 4, 2, 1),
                0,
                (lower_count, step) -> if(get(boundaries, lower_count + step - 1) <= sort_key, lower_count + step, lower_count)
            ) as range_number
        from sortable
        cross join boundaries
    ),

    sizes as (
        select range_number, count(*) as size from ranged group by range_number
    ),

    starts as (
        select later.range_number, sum(earlier.size) - later.size as rows_before
        from sizes as later
        inner join sizes as earlier on later.range_number >= earlier.range_number
        group by later.range_number, later.size
    )

    select /*+ broadcast(starts) */
        ranged.* except (sort_key, range_number),
        starts.rows_before + row_number() over (partition by ranged.range_number order by ranged.sort_key) as row_index
    from ranged
    inner join starts on ranged.range_number = starts.range_number
{%- endmacro %}
