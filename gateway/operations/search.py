"""Find the conversations that hold something of one person, or that an operator has named."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from gateway.operations.lanes import account_of, conversation_of, lane_of_session, main_lane
from gateway.store import api_runs, participants
from gateway.store.conversations import ConversationState
from gateway.store.database import Transaction


@dataclass(frozen=True, slots=True)
class Footprint:
    lanes: set[str] = field(default_factory=set)
    """Conversations whose memory is to be erased."""
    people: set[tuple[str, str]] = field(default_factory=set)
    """One person's account and id, for each account that knows them."""


def for_person(sql: Transaction, name: str, account: str | None) -> Footprint:
    found = participants.find(sql, name)
    overheard: list[tuple[str, str]] = []
    for person in {name, *(person for _, person in found)}:
        found += [(lane_of_session(each), person) for each in _sessions_of(sql, person)]
        threads = sql(
            """SELECT session_id FROM api_threads WHERE user_id = :person
               UNION SELECT session_id FROM api_runs WHERE user_id = :person""",
            person=person,
        )
        found += [(api_runs.lane_of(each), person) for each in threads.scalars()]
        lanes = sql("SELECT DISTINCT lane FROM jobs WHERE sender = :person", person=person)
        for lane in map(main_lane, lanes.scalars()):
            # Others keep a conversation whose agent never heard of this person.
            shared = sql("SELECT 1 FROM participants WHERE lane = :lane", lane=lane).first()
            (overheard if shared else found).append((lane, person))
    return Footprint(
        _within(account, (lane for lane, _ in found)),
        {(account_of(lane), who) for lane, who in found + overheard if _within(account, [lane])},
    )


def for_conversation(sql: Transaction, name: str, account: str | None) -> Footprint:
    """`name` is its id, or a channel's, which stands for all of its threads."""
    states = sql(
        "SELECT lane, state FROM conversations WHERE state LIKE :text ESCAPE '!'",
        text=containing(json.dumps(name, ensure_ascii=False)),
    )
    lanes = {
        lane
        for lane, state in states
        if name in ConversationState.model_validate_json(state).conversation.aliases
    }
    candidates = sql(
        """SELECT lane FROM conversations WHERE lane LIKE :text ESCAPE '!'
           UNION SELECT lane FROM jobs WHERE lane LIKE :text ESCAPE '!'
           UNION SELECT 'api ' || session_id FROM api_threads WHERE session_id = :name""",
        text=containing(name),
        name=name,
    )
    known = [*map(main_lane, candidates.scalars()), *map(lane_of_session, sessions(sql, name))]
    lanes |= {lane for lane in known if conversation_of(lane) == name}
    return Footprint(_within(account, lanes))


def sessions(sql: Transaction, part: str = "") -> list[str]:
    """The ids of the agent's sessions, with those that have only files so far."""
    rows = sql(
        """SELECT id FROM sessions WHERE id LIKE :text ESCAPE '!'
           UNION SELECT owner FROM files WHERE owner LIKE :text ESCAPE '!'""",
        text=containing(part),
    )
    return rows.scalars()


def containing(text: str) -> str:
    """A pattern for `LIKE ... ESCAPE '!'`. SQLite ignores its case, so check what it finds."""
    return "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"


def _sessions_of(sql: Transaction, person: str) -> list[str]:
    """Those in which they asked, or decided on another's prompt."""
    asked = sql("SELECT DISTINCT session_id FROM turns WHERE user_id = :person", person=person)
    found = asked.scalars()
    prompts = sql(
        "SELECT session_id, body FROM prompts WHERE body LIKE :text ESCAPE '!'",
        text=containing(json.dumps(person, ensure_ascii=False)),
    )
    return found + [each for each, body in prompts if json.loads(body)["decided_by"] == person]


def _within(account: str | None, lanes: Iterable[str]) -> set[str]:
    return {lane for lane in lanes if lane and account in (None, account_of(lane))}
