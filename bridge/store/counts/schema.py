"""The table of the producers' latest refused requests: one row for each kind of obstacle, and nothing of any event."""

from sqlalchemy import BigInteger, Column, Double, Table, Text

from bridge.store.schema import metadata

turned_away = Table(
    "turned_away",
    metadata,
    Column("obstacle", Text, primary_key=True),
    Column("requests", BigInteger, nullable=False),
    Column("first_at", Double, nullable=False),
    Column("last_at", Double, nullable=False),
    Column("address", Text, nullable=False),
    Column("answer", Text, nullable=False),
)
