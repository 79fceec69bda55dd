"""Which settings of a node make sense together."""

from gateway.errors import OperatorError
from gateway.settings import Settings


def check_topology(settings: Settings) -> None:
    if settings.database_url:
        return
    if settings.queue_url:
        raise OperatorError(
            "THREADLINE_QUEUE_URL is set, but THREADLINE_DATABASE_URL is not. A broker only hands "
            "out work that lies in a shared database: set a postgresql:// address, or unset it."
        )
    if settings.role != "all":
        raise OperatorError(
            f"The role {settings.role} needs other nodes, which share work through PostgreSQL. "
            "Set THREADLINE_DATABASE_URL, or use the role all."
        )


def uses_sqs(settings: Settings) -> bool:
    return bool(settings.queue_url and settings.queue_url.get_secret_value().startswith("sqs://"))
