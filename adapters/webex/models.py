"""The parts of Webex's JSON that the adapter reads."""

import base64
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, ValidationError

from adapters.camel import CamelModel
from adapters.contract.errors import Permanent

Id = Annotated[str, Field(pattern=r"^[!-~]{1,512}$")]


def bare_id(identifier: str) -> str:
    """The UUID in an id. One thing can be named by it alone, or under several clusters."""
    try:
        address = base64.urlsafe_b64decode(identifier + "==").decode()
    except ValueError:
        return identifier
    return address.rpartition("/")[2] if address.startswith("ciscospark://") else identifier


def same_id(one: str, other: str) -> bool:
    return bare_id(one) == bare_id(other)


class Model(CamelModel):
    model_config = ConfigDict(frozen=True)

    @classmethod
    def read(cls, data: object) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError:
            raise Permanent(f"Webex sent a {cls.__name__} of an unknown shape") from None


class Pointer(Model):
    """What a webhook says of a message or a submission."""

    id: Id
    room_id: Id | None = None
    person_id: str = ""


class Post(Model):
    id: Id
    room_id: Id
    person_id: Id
    person_email: str = ""
    room_type: str = ""
    parent_id: str = ""
    text: str = ""
    markdown: str = ""
    html: str = ""
    files: tuple[str, ...] = ()
    attachments: tuple[Any, ...] = ()
    mentioned_people: tuple[str, ...] = ()
    mentioned_groups: tuple[str, ...] = ()
    created: datetime | None = None


class Submission(Model):
    id: Id
    message_id: Id
    person_id: Id
    inputs: dict[str, Any] = Field(default_factory=dict)


class Person(Model):
    id: Id
    display_name: str = ""
    emails: tuple[str, ...] = ()
    org_id: str = ""
    type: str = ""


class Space(Model):
    id: Id
    type: str = ""
    last_activity: datetime | None = None


class Registration(Model):
    id: Id
    name: str = ""
    target_url: str = ""
    resource: str = ""
    event: str = ""
    filter: str = ""
    secret: str = Field("", repr=False)
    status: str = "active"


def epoch(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
