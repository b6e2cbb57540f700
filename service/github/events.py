"""Which of GitHub's events the bot acts on."""

from datetime import date

from pydantic import BaseModel, ConfigDict

from service.github import command
from service.github.messages import MARKER
from service.github.payloads import Event
from service.github.settings import GitHubSettings


class Summons(BaseModel):
    """An event that calls for the bot, with all that is needed to answer it later."""

    model_config = ConfigDict(frozen=True)

    repository: str
    issue: int
    url: str
    report: str
    user: str
    releases: bool
    filed: date | None = None
    """When the issue was opened."""
    association: str = "NONE"
    comment_id: int | None = None
    comment: str = ""

    @property
    def asked(self) -> bool:
        """Whether someone wrote a command, as opposed to opening or labelling the issue."""
        return self.comment_id is not None


def read_event(name: str, payload: bytes, settings: GitHubSettings) -> Summons | str:
    """The summons, or why the event is ignored. Raises pydantic's `ValidationError`."""
    if name not in ("issues", "issue_comment"):
        return "it is not about an issue"
    return summons_of(Event.model_validate_json(payload), settings)


def summons_of(event: Event, settings: GitHubSettings) -> Summons | str:
    issue, comment = event.issue, event.comment
    if event.repository.full_name.lower() not in settings.listed:
        return "the repository is not listed"
    if issue.pull_request is not None:
        return "it is about a pull request"
    author = comment.user if comment else issue.user
    if event.sender.is_bot or author is None or author.is_bot:
        return "it comes from a bot"
    summons = Summons(
        repository=event.repository.full_name.lower(),
        issue=issue.number,
        url=issue.html_url,
        report=f"{issue.title}\n\n{issue.body or ''}",
        user=author.login,
        releases=settings.releases,
        filed=issue.created_at.date() if issue.created_at else None,
    )
    if comment is None:
        label = event.label.name.lower() if event.label and event.action == "labeled" else None
        wanted = settings.label is not None and label == settings.label.lower()
        opened = settings.on_new_issues and event.action == "opened"
        return summons if wanted or opened else "the settings do not ask for it"
    # With a plain token, the bot's own comments come from an ordinary account.
    if event.action != "created" or comment.body.startswith(MARKER):
        return "it is no new comment of a person's"
    if command.find(comment.body) is None:
        return "the comment holds no command"
    details = {"comment_id": comment.id, "comment": comment.body}
    return summons.model_copy(update=details | {"association": comment.author_association})
