"""Builds into new database files and swaps them in, so that the results are always wholly old or wholly new.

dbt loads this package in a clone where only dbt-duckdb is installed, so it imports nothing else.
"""
