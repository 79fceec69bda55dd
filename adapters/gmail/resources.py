"""The Gmail API's resources, as far as they are read."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

# The standard library takes quadratic time over some headers, and no honest one is longer.
_MAX_HEADER = 8000


class Resource(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class Profile(Resource):
    """Also the data of a push."""

    email_address: str
    history_id: int


class Header(Resource):
    name: str
    value: str = ""


class Body(Resource):
    size: int = 0
    data: str = ""
    attachment_id: str = ""


class Part(Resource):
    mime_type: str = ""
    filename: str = ""
    headers: list[Header] = []
    body: Body = Body()
    parts: list[Part] = []

    def every(self, name: str) -> list[str]:
        """The values of a header, topmost first. `name` is in lower case."""
        return [each.value for each in self.headers if each.name.lower() == name]

    def header(self, name: str) -> str:
        values = self.every(name)
        return values[0][:_MAX_HEADER].strip() if values else ""


class Mail(Resource):
    """Listings give only the ids."""

    id: str
    thread_id: str = ""
    label_ids: list[str] = []
    internal_date: int = 0
    payload: Part = Part()


class Added(Resource):
    message: Mail


class Record(Resource):
    id: int
    messages_added: list[Added] = []


class HistoryPage(Resource):
    history: list[Record] = []
    history_id: int = 0
    next_page_token: str | None = None


class MailList(Resource):
    """A page of a search, or a thread."""

    messages: list[Mail] = []
    next_page_token: str | None = None
