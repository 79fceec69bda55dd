"""Keep a store's schema up to date, with Alembic."""

from pathlib import Path
from typing import TYPE_CHECKING

from gateway.store.database import StoreUnavailable, Transaction

if TYPE_CHECKING:
    from sqlalchemy import Connection

_MIGRATIONS = Path(__file__).with_name("migrations")


def is_current(sql: Transaction) -> bool:
    """Asked without Alembic, which is large and slow to load, and which most starts do not need."""
    known = sorted(path.name[:4] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
    current = sql("SELECT version_num FROM alembic_version").scalar()
    if current not in known:
        raise StoreUnavailable("The store was written by a newer Threadline. Upgrade this one.")
    return bool(current == known[-1])


def upgrade(connection: Connection) -> None:
    """In the connection's open transaction."""
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
