"""Writes a results file from given lists, without a build."""

from dataclasses import fields

import duckdb

from mutuals import Summary
from mutuals.database import quote_literal


def make_rows(lists, score=1.0):
    """The sorted rows of recommendations, from {user: {candidate: mutual friends}}, in app_database.COLUMNS' order."""
    return sorted(
        (user, candidate, rank, score, len(friends), friends, "mutual_friends" if friends else "popular")
        for user, candidates in lists.items()
        for rank, (candidate, friends) in enumerate(candidates.items(), 1)
    )


def write_results(path, rows, id_type="bigint"):
    def format_value(value):
        return f"[{', '.join(map(quote_literal, value))}]" if isinstance(value, list) else quote_literal(value)

    values = ", ".join(f"({', '.join(map(format_value, row))})" for row in rows)
    summary = ", ".join(f"0 as {field.name}" for field in fields(Summary) if field.name != "built_at")
    path.unlink(missing_ok=True)
    with duckdb.connect(path) as connection:
        connection.execute(f"""
            begin;
            create table graph_summary as select {summary}, timestamp '2030-01-01' as built_at, 2 as format_version;
            create table recommendations (
                user_id {id_type}, candidate_id {id_type}, rank integer, score double, mutual_friend_count integer,
                mutual_friends_preview {id_type}[], reason varchar
            );
            {f"insert into recommendations values {values};" if rows else ""}
            create table users as
                select user_id, 1 as friend_count, count(*) as recommendation_count from recommendations
                group by all order by all;
            create view recommendations_flat as
                select * exclude (mutual_friends_preview), unnest(mutual_friends_preview) as mutual_friend_id
                from recommendations;
            commit
        """)
    return path
