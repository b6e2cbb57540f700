"""The parts of GitHub's objects that the bot reads. Events and the REST API share them."""

from pydantic import AwareDatetime, BaseModel, Field

from service.github.settings import REPOSITORY


class User(BaseModel):
    login: str = Field(pattern=r"^[\w.\[\]-]{1,100}$")
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class Label(BaseModel):
    name: str


class Repository(BaseModel):
    full_name: str = Field(pattern=f"^{REPOSITORY}$")


class Issue(BaseModel):
    number: int = Field(gt=0, lt=2**31)
    html_url: str = ""
    title: str = ""
    body: str | None = None
    user: User | None = None
    pull_request: object = None
    created_at: AwareDatetime | None = None


class Comment(BaseModel):
    id: int = Field(gt=0, lt=2**63)
    url: str = ""
    issue_url: str = ""
    body: str = ""
    user: User | None = None
    author_association: str = "NONE"
    created_at: AwareDatetime | None = None


class Happening(BaseModel):
    """An entry of an issue's history."""

    event: str
    actor: User | None = None
    label: Label | None = None
    created_at: AwareDatetime


class Event(BaseModel):
    """What a webhook delivers, or a workflow starts on."""

    action: str
    repository: Repository
    issue: Issue
    sender: User
    comment: Comment | None = None
    label: Label | None = None
