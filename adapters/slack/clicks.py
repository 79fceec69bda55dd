"""Button presses and modal submissions, normalized. Both readers raise ValidationError."""

from typing import Any

from pydantic import BaseModel, Field, Json

from adapters.contract.inbound import Click, Sender
from adapters.slack.messages import is_direct
from adapters.slack.thread import Identity, conversation


class Origin(BaseModel):
    """The prompt behind a click. A modal carries it, as a submission names no channel."""

    token: str
    channel: str
    thread_ts: str
    message_ts: str


class _Id(BaseModel):
    id: str = ""


class _User(BaseModel):
    id: str = Field(min_length=1)
    team_id: str = ""


class _Interaction(BaseModel):
    user: _User
    team: _Id | None = None
    trigger_id: str = ""


class _Place(BaseModel):
    channel_id: str = ""
    message_ts: str = ""
    thread_ts: str | None = None


class _Action(BaseModel):
    value: str
    action_ts: str = ""


class _Press(_Interaction):
    channel: _Id = _Id()
    container: _Place = _Place()
    message: _Place = _Place()
    actions: list[_Action] = Field(min_length=1)


class _Option(BaseModel):
    value: str


class _Answer(BaseModel):
    value: str | None = None
    selected_option: _Option | None = None
    selected_options: list[_Option] | None = None

    @property
    def given(self) -> str | list[str]:
        if self.selected_options:
            return [option.value for option in self.selected_options]
        return self.selected_option.value if self.selected_option else self.value or ""


class _State(BaseModel):
    values: dict[str, dict[str, _Answer]]


class _View(BaseModel):
    id: str = ""
    private_metadata: Json[Origin]
    state: _State


class _Submission(_Interaction):
    view: _View


def read_press(payload: dict[str, Any], me: Identity) -> Click:
    press = _Press.model_validate(payload)
    action = press.actions[0]
    origin = Origin(
        token=action.value,
        channel=press.container.channel_id or press.channel.id,
        thread_ts=press.container.thread_ts or press.message.thread_ts or "",
        message_ts=press.container.message_ts,
    )
    return _click(f"click:{origin.message_ts}:{action.action_ts}", press, origin, {}, me)


def read_submission(payload: dict[str, Any], me: Identity) -> Click:
    submission = _Submission.model_validate(payload)
    view = submission.view
    values = {
        block_id: answer.given
        for block_id, block in view.state.values.items()
        for answer in block.values()
        if answer.given
    }
    key = f"view:{view.id}:{submission.trigger_id}"
    return _click(key, submission, view.private_metadata, values, me)


def _click(
    key: str, by: _Interaction, origin: Origin, values: dict[str, str | list[str]], me: Identity
) -> Click:
    user = by.user.id
    team = by.user.team_id or (by.team.id if by.team else "")
    place = conversation(
        origin.channel, origin.thread_ts, is_direct(origin.channel), user=user, team=team
    )
    return Click(
        key=f"{key}:{user}",
        sender=Sender(id=user, insider=team == me.team),
        token=origin.token,
        conversation=place if origin.channel and origin.thread_ts else None,
        message_id=origin.message_ts,
        values=values,
        handle={"trigger_id": by.trigger_id},
    )
