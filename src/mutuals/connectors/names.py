"""Parses database URLs and table names."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from mutuals.database import quote_identifier
from mutuals.errors import MutualsError

POSTGRES_SCHEME = re.compile(r"postgres(?:ql)?(?:\+\w+)?://")
NAME_PART = r'"(?:[^"]|"")+"|[^."]+'


@dataclass(frozen=True)
class DatabaseUrl:
    """`address` is what the driver connects to, and may contain a password. `name` never does."""

    name: str
    address: str = field(repr=False)
    is_sqlite: bool = False


@dataclass(frozen=True)
class TableName:
    schema: str | None
    name: str

    def __str__(self) -> str:
        return ".".join(filter(None, [self.schema, self.name]))

    @property
    def sql(self) -> str:
        return ".".join(map(quote_identifier, filter(None, [self.schema, self.name])))


def parse_url(url: str) -> DatabaseUrl:
    """No error quotes `url`."""
    if url.startswith("sqlite:///") and (path := url.removeprefix("sqlite:///")):
        file = Path(os.path.expanduser(path)).absolute()
        return DatabaseUrl(f"sqlite:///{file}", file.as_uri(), is_sqlite=True)
    scheme = POSTGRES_SCHEME.match(url)
    if not scheme:
        raise MutualsError("the database URL must be postgresql://USER@HOST/DATABASE or sqlite:///PATH.")

    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    remainder = url[scheme.end() :]
    address = f"postgresql://{remainder}"
    try:
        # libpq would take part of a password with a bare @ or / for the host or database, and quote it in errors.
        parameters = conninfo_to_dict(address) if re.fullmatch(r"(?:[^@/?]*@)?[^@]*", remainder) else None
    except ProgrammingError, UnicodeError:
        parameters = None
    if parameters is None or not re.fullmatch(r"[\d,]*", str(parameters.get("port", ""))):
        raise MutualsError(
            "the PostgreSQL URL is malformed. Check its parameters, and percent-encode any @ / ? & % or space "
            "in the user name or password."
        )
    host, port, database = (
        parameters.get(key) or os.environ.get(variable, "")
        for key, variable in (("host", "PGHOST"), ("port", "PGPORT"), ("dbname", "PGDATABASE"))
    )
    return DatabaseUrl(f"postgresql://{host}{f':{port}' if port else ''}/{database}", address)


def parse_table_name(text: str) -> TableName:
    """TABLE or SCHEMA.TABLE, in exact case. A part that contains a dot is in double quotes."""
    match = re.fullmatch(rf"(?:({NAME_PART})\.)?({NAME_PART})", text)
    if not match:
        raise MutualsError(f"{text!r} is not a table name. Write TABLE or SCHEMA.TABLE.")
    schema, name = (part[1:-1].replace('""', '"') if part.startswith('"') else part for part in match.groups(""))
    return TableName(schema or None, name)
