"""The durable queue, conversations, rate budgets and small remembered values."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# SQLite numbers rows by itself only for a plain INTEGER key.
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("account", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("lane", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("sender", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("stopped", sa.Integer, nullable=False, server_default="0"),
        sa.Column("received_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("body", sa.Text, nullable=False),
        sa.UniqueConstraint("account", "key"),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_by_lane", "jobs", ["lane", "state", "id"])
    op.create_index("jobs_by_state", "jobs", ["state", "due_at"])
    op.create_index("jobs_by_sender", "jobs", ["account", "sender", "received_at"])
    op.create_table(
        "checkpoints",
        sa.Column("job", sa.BigInteger, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "leases",
        sa.Column("lane", sa.Text, primary_key=True),
        sa.Column("fence", sa.BigInteger, nullable=False),
        sa.Column("node", sa.Text),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_index("leases_by_node", "leases", ["node"])
    op.create_table(
        "conversations",
        sa.Column("lane", sa.Text, primary_key=True),
        sa.Column("account", sa.Text, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_table(
        "rate_blocks",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("budget", sa.Text, nullable=False),
        sa.Column("node", sa.Text, nullable=False),
        sa.Column("calls", sa.Integer, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_index("rate_blocks_by_budget", "rate_blocks", ["budget", "expires_at"])
    op.create_table(
        "pauses",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "memory",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("expires_at", sa.Double),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_index("memory_by_expiry", "memory", ["expires_at"])
