"""From an entry of `DATABASES` to the URL of the same database."""

import configparser
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from nivis import ConfigError

# These shape the application's own sessions. Any other option is passed on, or refused.
_POSTGRESQL_SESSION = {
    *("autocommit", "context", "cursor_factory", "isolation_level", "pool", "prepare_threshold"),
    *("row_factory", "server_side_binding"),
}
_MYSQL_SESSION = {
    *("autocommit", "binary_prefix", "charset", "client_flag", "collation", "compress", "conv"),
    *("cursorclass", "default_character_set", "init_command", "isolation_level", "local_infile"),
    *("max_allowed_packet", "multi_statements", "read_timeout", "sql_mode", "use_unicode"),
    "write_timeout",
}
_MYSQL_OLD_NAMES = {"db": "database", "passwd": "password", "socket": "unix_socket"}

# Where builds of the client libraries look, if no host is named.
_POSTGRESQL_SOCKET_FOLDERS = ["/var/run/postgresql", "/run/postgresql", "/tmp"]
_MYSQL_SOCKETS = ["/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"]


def of_postgresql(settings: Mapping[str, Any]) -> str:
    options = {"dbname": settings["NAME"]} | _without(settings["OPTIONS"], _POSTGRESQL_SESSION)
    options |= _set(settings, user="USER", password="PASSWORD", host="HOST", port="PORT")
    if "service" in options or "PGSERVICE" in os.environ:
        raise ConfigError("nivis does not read PostgreSQL's service file")
    # The crate leaves these out, since they move a URL. Here they have moved Django too.
    options = _set(os.environ, host="PGHOST", hostaddr="PGHOSTADDR", port="PGPORT") | options
    if "host" not in options and "hostaddr" not in options:
        name = f".s.PGSQL.{options.get('port', 5432)}"
        socket = _first_present(f"{folder}/{name}" for folder in _POSTGRESQL_SOCKET_FOLDERS)
        options["host"] = os.path.dirname(socket) if socket else "localhost"
    if role := options.pop("assume_role", None):
        role = role.replace("\\", "\\\\").replace(" ", "\\ ")
        options["options"] = f"{options.get('options', '')} -c role={role}".strip()
    return f"postgres://?{_query(options)}"


def of_mysql(settings: Mapping[str, Any], *, is_pymysql: bool) -> str:
    given = _with_new_names(settings["OPTIONS"])
    options = _option_file(
        given.pop("read_default_file", None), given.pop("read_default_group", "")
    )
    options |= _set(settings, user="USER", password="PASSWORD", database="NAME", port="PORT")
    options |= _set(settings, **{"unix_socket" if settings["HOST"][:1] == "/" else "host": "HOST"})
    options = _without(options | given, _MYSQL_SESSION)
    options |= _tls_of_mysql(options, is_pymysql)

    host, socket = options.pop("host", "localhost"), options.pop("unix_socket", None)
    if host == "localhost" and not is_pymysql:
        socket = socket or os.environ.get("MYSQL_UNIX_PORT") or _first_present(_MYSQL_SOCKETS)
    if socket and (host == "localhost" or is_pymysql):
        options["socket"] = socket
    address = f"[{host}]" if ":" in host else quote(host, safe="")
    port, database = options.pop("port", 3306), quote(options.pop("database", ""), safe="")
    return f"mysql://{address}:{port}/{database}?{_query(options)}"


def file_of_sqlite(settings: Mapping[str, Any]) -> Path:
    name = os.fspath(settings["NAME"])
    return Path(unquote(urlsplit(name).path) if name.startswith("file:") else name)


def _tls_of_mysql(options: dict[str, Any], is_pymysql: bool) -> dict[str, Any]:
    """Takes `ssl` out of the options, and gives the parameters that it stands for."""
    tls = options.pop("ssl", None)
    if options.pop("ssl_disabled", False):
        return {"ssl_mode": "disabled"}
    if not isinstance(tls, Mapping):
        if tls not in (None, False, True):
            raise ConfigError("its option ssl is not a dict")
        tls = {"mode": "required"} if tls else {}
    parameters = {f"ssl_{key}": value for key, value in tls.items() if key != "check_hostname"}
    if "ca" in tls and "ssl_mode" not in options:
        checks_name = tls.get("check_hostname", is_pymysql)
        parameters["ssl_mode"] = "verify_identity" if checks_name else "verify_ca"
    return parameters


def _option_file(path: str | None, group: str) -> dict[str, Any]:
    if not path:
        return {}
    file = configparser.RawConfigParser(allow_no_value=True, strict=False)
    try:
        file.read_string(Path(path).expanduser().read_text(encoding="utf-8"))
    except (OSError, ValueError, configparser.Error):
        # The parser's message would quote a line, which may be the password's.
        raise ConfigError(f"the option file {path} cannot be read") from None
    options = {}
    for section in filter(file.has_section, ["client", group]):
        for key, value in file.items(section):
            is_quoted = value and len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
            options[key.replace("-", "_")] = value[1:-1] if is_quoted else value or True
    return _with_new_names(options)


def _with_new_names(options: Mapping[str, Any]) -> dict[str, Any]:
    return {_MYSQL_OLD_NAMES.get(key, key): value for key, value in options.items()}


def _set(source: Mapping[str, Any], **names: str) -> dict[str, Any]:
    return {name: source[key] for name, key in names.items() if source.get(key)}


def _without(options: Mapping[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in keys and value is not None}


def _first_present(paths: Iterable[str]) -> str | None:
    return next(filter(os.path.exists, paths), None)


def _query(options: Mapping[str, Any]) -> str:
    texts = {key: str(it).lower() if isinstance(it, bool) else it for key, it in options.items()}
    return urlencode(texts, quote_via=quote)
