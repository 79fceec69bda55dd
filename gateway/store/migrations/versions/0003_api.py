"""The API's runs, their event logs, and recorded threads."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "api_runs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("request_id", sa.Text, nullable=False),
        sa.Column("session_id", sa.Text, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("shape", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("message_id", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("watched", sa.Integer, nullable=False, server_default="0"),
        sa.Column("ended_at", sa.Double),
        sa.UniqueConstraint("request_id", "session_id"),
    )
    op.create_index("api_runs_by_session", "api_runs", ["session_id"])
    op.create_index("api_runs_by_end", "api_runs", ["ended_at"])
    op.create_table(
        "api_events",
        sa.Column("run", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "api_threads",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("group_id", sa.Text),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_locked", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
    )
    op.create_index("api_threads_by_user", "api_threads", ["user_id", "updated_at"])
    op.create_table(
        "api_messages",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("api_messages_by_user", "api_messages", ["user_id"])
