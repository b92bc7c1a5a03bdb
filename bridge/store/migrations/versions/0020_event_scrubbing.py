"""An event says which rules scrubbed it, so that only an earlier release's is scrubbed again."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("events", sa.Column("scrubbing", sa.Integer(), nullable=True))
