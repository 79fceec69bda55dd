"""Who took part in each conversation, and the indexes by which old rows are found."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "participants",
        sa.Column("lane", sa.Text, primary_key=True),
        sa.Column("known_as", sa.Text, primary_key=True),
        sa.Column("person", sa.Text, primary_key=True),
    )
    op.create_index("participants_by_name", "participants", ["known_as"])
    op.create_index("jobs_by_arrival", "jobs", ["received_at"])
    op.create_index("sessions_by_update", "sessions", ["updated_at", "id"])
    op.create_index("conversations_by_update", "conversations", ["updated_at", "lane"])
