"""The memory across runs."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "facts",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("table_key", sa.LargeBinary(), nullable=True),
        sa.Column("taught_at", sa.Double(), nullable=False),
        sa.Column("fact", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key", "kind"),
    )
    op.create_index("facts_by_table", "facts", ["table_key"])
    op.create_index("facts_by_time", "facts", ["taught_at"])
