"""Read the names of lanes, `ACCOUNT CONVERSATION [SIDE]`, and of the sessions that run in them."""

from gateway.store import api_runs

_SIDE_LANES = (" notices", " signals", " references")


def lane_of_session(session_id: str) -> str:
    match session_id.split(" "):
        case ["chat", account, *conversation, _, _]:
            return " ".join((account, *conversation))
        case [api_runs.ACCOUNT, _, *session]:
            return api_runs.lane_of(" ".join(session))
    return ""


def account_of(lane: str) -> str:
    return lane.partition(" ")[0]


def conversation_of(lane: str) -> str:
    return main_lane(lane).partition(" ")[2]


def main_lane(lane: str) -> str:
    for side in _side_lanes(lane):
        lane = lane.removesuffix(side)
    return lane


def with_side_lanes(lane: str) -> list[str]:
    return [lane, *(lane + side for side in _side_lanes(lane))]


def _side_lanes(lane: str) -> tuple[str, ...]:
    """The API has none, and its callers may end a session's id with any word."""
    return () if account_of(lane) == api_runs.ACCOUNT else _SIDE_LANES
