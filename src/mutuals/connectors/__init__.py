"""Reads the inputs from an application's database, and syncs the recommendations back to it."""

URL_VARIABLE = "MUTUALS_SOURCE_URL"
CREDENTIAL_VARIABLES = (URL_VARIABLE, "PGPASSWORD", "DATABASE_URL")
