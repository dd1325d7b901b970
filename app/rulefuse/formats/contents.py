"""A bot outside the database: what an import yields and an export takes."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rulefuse.data.artifacts import Files, ModelKey
from rulefuse.data.conversation import Utterance
from rulefuse.data.example import Entry, Example

if TYPE_CHECKING:
    from rulefuse.patterns import RuleSet


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something in the file that was not taken, or not taken whole."""

    place: str
    reason: str


@dataclass(frozen=True)
class StoredModel:
    """A model bundle, carried unread."""

    key: ModelKey
    info: dict[str, Any]
    files: Files


@dataclass(frozen=True)
class Contents:
    """`examples` are in file order, repeats included. `rules` is the text of a rule file."""

    format: str = "rulefuse"
    language: str | None = None
    examples: list[Example] = field(default_factory=list)
    lists: dict[str, list[Entry]] = field(default_factory=dict)
    rules: str = ""
    messages: list[str] = field(default_factory=list)
    responses: dict[str, str] = field(default_factory=dict)
    conversations: dict[str, list[Utterance]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    models: list[StoredModel] = field(default_factory=list)
    encoding: str = field(default="utf-8", compare=False)
    encoding_sample: str | None = field(default=None, compare=False)
    """A line that depended on the encoding, unless that is UTF-8."""
    unfilled_entities: list[str] = field(default_factory=list)
    """Those that the other tool's bot expects, and that nothing here will find."""

    @property
    def stated_settings(self) -> dict[str, Any]:
        """With the language, if there is one."""
        return self.settings | ({"language": self.language} if self.language else {})

    def compile(self) -> "RuleSet":
        from rulefuse.patterns import Source, WordList, compile_rules

        language = self.language or "en"
        lists = {name: WordList.build(entries, language) for name, entries in self.lists.items()}
        return compile_rules(Source().replace(self.rules), lists, language)
