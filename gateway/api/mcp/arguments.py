"""What a call to an agent's tool may hold. The descriptions are read by the calling model."""

from pydantic import BaseModel, Field, JsonValue

from runtime.files import File
from runtime.wire.submission import Link, attachment


class GivenFile(BaseModel, extra="forbid"):
    name: str
    mime_type: str = ""
    data: str = Field(description="Base64, or an address, which is named to the agent unfetched.")


class Arguments(BaseModel, extra="forbid"):
    prompt: str = Field("", description="The message for the agent.")
    session_id: str = Field(
        "", description="From an earlier result, to continue that conversation. Else leave it out."
    )
    files: list[GivenFile] = Field([], description="Attachments.")
    answers: dict[str, JsonValue] = Field(
        {},
        description="Only after a result with questions: the user's own answer to each, by its id. "
        "true approves, false declines, and an object fills in a form.",
    )
    user_id: str = Field("", description="Whom the call is made for.")
    request_id: str = Field(
        "", description="A call that repeats it in the same session gets the first one's result."
    )

    def attachments(self) -> list[File | Link]:
        return [
            attachment(f"files.{number}.data", each.name, each.mime_type, each.data)
            for number, each in enumerate(self.files)
        ]


def input_schema(*, with_answers: bool) -> dict[str, JsonValue]:
    """With no references, which many models' tool calling cannot follow."""
    schema = Arguments.model_json_schema()
    schema["properties"]["files"]["items"] = schema.pop("$defs")[GivenFile.__name__]
    if not with_answers:
        del schema["properties"]["answers"]
    return schema
