"""How a run is found again whose job a rule has renamed."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("runs", sa.Column("sent_key", sa.LargeBinary(), nullable=True))
    is_renamed = sa.text("sent_key IS NOT NULL")
    op.create_index("runs_renamed", "runs", ["sent_key"], sqlite_where=is_renamed, postgresql_where=is_renamed)
