"""When a channel is told what. These are pure functions of its notices and the time.

A problem is told once it has lasted a while, and its end once it has stayed away for a while. So one that comes and
goes, as it does when a replica restarts, is still one problem. Changes that come close together wait to be one message.
"""

from collections.abc import Collection
from typing import NamedTuple

from bridge.store.counts.notices import Notice, Notices


class Timings(NamedTuple):
    """In seconds."""

    # How long a problem lasts before it is told.
    after: float
    # How long it stays away before it has ended.
    end: float = 30
    # A message waits until there has been no further change for `quiet`, but no longer than `longest_wait`.
    quiet: float = 10
    longest_wait: float = 60
    # Between two polls of the status.
    poll: float = 3


class Update(NamedTuple):
    """Topics, the oldest first."""

    begun: list[str]
    ended: list[str]


def follow(notices: Notices, present: Collection[str], timings: Timings, now: float) -> Notices:
    """Returns the notices after a poll that found these topics."""
    followed = {topic: notices.get(topic, Notice(now))._replace(gone_at=None) for topic in present}
    for topic in notices.keys() - followed.keys():
        gone_at = notices[topic].gone_at or now
        if notices[topic].told_at is not None or now - gone_at < timings.end:
            followed[topic] = notices[topic]._replace(gone_at=gone_at)
    return followed


def due(notices: Notices, timings: Timings, now: float) -> Update | None:
    """Returns what one message has to say now, if anything."""
    begin_at = {t: n.since + timings.after for t, n in notices.items() if n.told_at is None and n.gone_at is None}
    end_at = {t: n.gone_at + timings.end for t, n in notices.items() if n.told_at is not None and n.gone_at is not None}
    due_at = {topic: at for topic, at in (begin_at | end_at).items() if at <= now}
    if not due_at or (now - max(due_at.values()) < timings.quiet and now - min(due_at.values()) < timings.longest_wait):
        return None
    topics = sorted(due_at, key=lambda topic: (due_at[topic], topic))
    return Update([topic for topic in topics if topic in begin_at], [topic for topic in topics if topic in end_at])


def after_telling(notices: Notices, update: Update, now: float) -> Notices:
    ended = set(update.ended)
    kept = {topic: notice for topic, notice in notices.items() if topic not in ended}
    return kept | {topic: notices[topic]._replace(told_at=now) for topic in update.begun}
