"""Writes to rules and lists, as requests that the compiler applies in turn to the last good revision.

An edit names a change and not its result. So concurrent editors do not overwrite each other, and one that
fails to compile leaves nothing behind for the next to trip over.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.artifacts import ModelKey
from rulefuse.data.conversation import Utterance
from rulefuse.data.example import Entry, Example
from rulefuse.data.settings import OPERATION
from rulefuse.errors import InvalidInput, NotFound
from rulefuse.formats import folder
from rulefuse.formats.checkout import Checkout
from rulefuse.formats.contents import Skipped
from rulefuse.formats.vendors.rasa_notes import carried_over
from rulefuse.patterns import Mode, Problem, RuleError, Source, WordList
from rulefuse.patterns.analysis import unknown_intents
from rulefuse.patterns.syntax.lex import names_in, plain_name
from rulefuse.patterns.syntax.rule import excerpt
from rulefuse.server.services.import_report import ImportMode
from rulefuse.server.services.lists import edited
from rulefuse.server.store import examples, models, projects, responses, revisions
from rulefuse.server.store.tables import ProjectRow
from rulefuse.values import KINDS

_NAMED = 3


@dataclass
class NextRevision:
    """The next revision in the making. `result` goes into the reply."""

    session: Session
    project: ProjectRow
    source: Source
    lists: dict[str, WordList]
    language: str
    result: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)

    def warn_of_hidden_lists(self, source: Source, lists: Mapping[str, WordList]) -> None:
        """Only where this edit has touched the list or made the definition, so that it is said once."""
        had, has = ({plain_name(name) for name in side.definitions()} for side in (source, self.source))
        self.warnings += [
            f"The definition @{name} hides the list of that name, whose entries match nothing. Rename one."
            for name, words in self.lists.items()
            if plain_name(name) in has and (plain_name(name) not in had or words is not lists.get(name))
        ]
        self.warnings += [
            f"In every rule, @{name} now means {'this list, not ' * (name in self.lists)}the built-in value."
            for name in sorted(self.lists.keys() ^ lists.keys())
            if plain_name(name) in KINDS and plain_name(name) not in has
        ]

    def warn_of_unknown_intents(self, source: Source) -> None:
        """Only of those that this edit has brought, so that it is said once."""
        if self.source.outline.of_intents():
            taught = examples.taught(self.session, self.project)
            had, has = (unknown_intents(side, taught) for side in (source, self.source))
            said = {problem.message for problem in had}
            self.warnings += [f"Line {p.line}: {p.message}" for p in has if p.message not in said]

    def put_list(self, name: str, entries: list[Entry]) -> None:
        if name not in self.lists or list(self.lists[name].entries) != entries:
            self.lists[name] = WordList.build(entries, self.language)

    def set_language(self, language: str) -> None:
        if language != self.language:
            self.language = language
            self.lists = {name: WordList.build(words.entries, language) for name, words in self.lists.items()}


class ReplaceRules(BaseModel):
    do: Literal["replace_rules"] = "replace_rules"
    text: str

    def apply(self, draft: NextRevision) -> str:
        before, draft.source = draft.source, draft.source.replace(self.text)
        return _summary(before, draft.source)


class PutRule(BaseModel):
    """Without an id, adds the rule."""

    do: Literal["put_rule"] = "put_rule"
    id: int | None
    intent: str | None
    pattern: str
    mode: Mode

    def apply(self, draft: NextRevision) -> str:
        if self.id is None:
            draft.source, draft.result["id"] = draft.source.add(self.intent, self.pattern, self.mode)
            return f"Add rule {draft.result['id']}"
        draft.source = draft.source.update(self.id, self.intent, self.pattern, self.mode)
        draft.result["id"] = self.id
        return f"Change rule {self.id}"


class RemoveRule(BaseModel):
    do: Literal["remove_rule"] = "remove_rule"
    id: int

    def apply(self, draft: NextRevision) -> str:
        draft.source = draft.source.remove(self.id)
        return f"Delete rule {self.id}"


class PutList(BaseModel):
    do: Literal["put_list"] = "put_list"
    name: str
    entries: list[Entry]

    def apply(self, draft: NextRevision) -> str:
        draft.put_list(self.name, self.entries)
        return f"Replace list {self.name}"


class EditList(BaseModel):
    do: Literal["edit_list"] = "edit_list"
    name: str
    remove: list[Entry | str]
    add: list[Entry]

    def apply(self, draft: NextRevision) -> str:
        held = draft.lists.get(self.name)
        if held is None and (self.remove or not self.add):
            raise missing_list(self.name)
        entries, counts, warnings = edited(
            held.entries if held else (), self.remove, self.add, draft.language
        )
        if len(entries) > limits.LIST_ENTRIES:
            raise InvalidInput(f"A list may hold {limits.LIST_ENTRIES:,} entries.")
        draft.put_list(self.name, entries)
        draft.result |= counts
        draft.warnings += warnings
        return f"Edit list {self.name}"


class RemoveList(BaseModel):
    do: Literal["remove_list"] = "remove_list"
    name: str

    def apply(self, draft: NextRevision) -> str:
        if draft.lists.pop(self.name, None) is None:
            raise missing_list(self.name)
        name, outline = plain_name(self.name), draft.source.outline
        if name not in KINDS and name not in map(plain_name, draft.source.definitions()):
            advice = f"This uses @{name}, so that list cannot be deleted. Change the line first."
            lines = [line for line in outline.rules + outline.definitions if name in names_in(line.pattern)]
            if lines:
                raise RuleError(Problem(line.number, line.column, advice) for line in lines)
        return f"Delete list {self.name}"


class RenameIntent(BaseModel):
    """The examples and models follow when the revision is published."""

    do: Literal["rename_intent"] = "rename_intent"
    old: str
    new: str

    def apply(self, draft: NextRevision) -> str:
        rules = draft.source.rules()
        known = examples.taught(draft.session, draft.project) | {rule.intent for rule in rules}
        # Where its examples were relabelled by hand, only the model still has the old name.
        learnt = models.live_labels(draft.session, draft.project) or ()
        if self.old not in known and self.old not in learnt:
            raise NotFound(f"The project has no intent {self.old!r}.")
        merged = self.new in (known if self.old in known else learnt)
        draft.result |= {"merged": merged, "rules": sum(rule.intent == self.old for rule in rules)}
        draft.source = draft.source.renamed({self.old: self.new})
        draft.warnings += [
            f"The veto in line {rule.line} now holds for all of {self.new}: {rule.pattern}"
            for rule in rules
            if merged and rule.mode == "veto" and rule.intent in (self.old, self.new)
        ]
        held = responses.everything(draft.session, draft.project)
        if self.old in held and held.get(self.new, held[self.old]) != held[self.old]:
            draft.warnings.append(f"{self.new} keeps its response. That of {self.old} was: {held[self.old]}")
        return f"Merge {self.old} into {self.new}" if merged else f"Rename {self.old} to {self.new}"


class Restore(BaseModel):
    do: Literal["restore"] = "restore"
    number: int

    def apply(self, draft: NextRevision) -> str:
        session, project = draft.session, draft.project
        # Ids given out since then stay used.
        draft.source = replace(revisions.source(session, project, self.number), next_id=draft.source.next_id)
        digests = revisions.list_digests(session, project, self.number)
        draft.lists = {name: words for name, words in draft.lists.items() if name in digests}
        for name, digest in digests.items():
            draft.put_list(name, revisions.entries(session, digest))
        return f"Restore revision {self.number}"


class Configure(BaseModel):
    do: Literal["configure"] = "configure"
    settings: dict[str, Any]

    def apply(self, draft: NextRevision) -> str:
        draft.settings = self.settings
        draft.set_language(self.settings["language"])
        return f"Set the language to {draft.language}"


def _model_key(key: object) -> object:
    """An import that was queued before an upgrade has only the name."""
    return ModelKey.from_format_1(key) if isinstance(key, str) else key


class Import(BaseModel):
    """A bot's contents. `models` describes bundles that are attached to the job as `PLACE/FILE`.

    `add` deletes nothing. `sync` makes the rules, lists and settings those of the bot, and with `prune` the
    examples too. `replace` always prunes, and also puts the bot's models live. With `exact`, the bot's texts
    lose any other intent, annotation or test flag. Every mode takes `language`, which the caller named.
    A `sync` has a `checkout`, and with `fast_forward` it may undo no change that the folder has not seen.
    """

    do: Literal["import"] = "import"
    format: str
    mode: ImportMode = "add"
    dry_run: bool = False
    prune: bool
    exact: bool = False
    if_state: int | None = None
    language: str | None = None
    checkout: Checkout | None = None
    fast_forward: bool = False
    rules: str
    lists: dict[str, list[Entry]]
    settings: dict[str, Any]
    examples: list[Example]
    messages: list[str]
    responses: dict[str, str] = {}
    conversations: dict[str, list[Utterance]] = {}
    encoding: str = "utf-8"
    encoding_sample: str | None = None
    unfilled_entities: list[str] = []
    skipped: list[Skipped]
    models: list[tuple[Annotated[ModelKey, BeforeValidator(_model_key)], dict[str, Any]]]

    @property
    def mirrors(self) -> bool:
        return self.prune or self.mode != "add"

    def spares(self, file: str) -> bool:
        """A missing file says nothing of its part, where an empty one says that there is none."""
        return bool(self.checkout and file not in self.checkout.digests and not self.prune)

    def apply(self, draft: NextRevision) -> str:
        if self.spares(folder.RULES):
            self.rules = draft.source.text
        if self.spares(folder.LISTS):
            self.lists = {name: list(words.entries) for name, words in draft.lists.items()}
        if self.mirrors:
            # A folder is the project's own. A release comes from another, which is run in its own way.
            own = OPERATION if self.mode == "replace" else ()
            draft.settings = {name: value for name, value in self.settings.items() if name not in own}
        elif not projects.holds_data(draft.session, draft.project):
            draft.settings = self._not_chosen(draft.project.settings)
        elif self.language:
            draft.settings = {"language": self.language}
        draft.set_language(draft.settings.get("language", draft.language))
        if self.mirrors:
            draft.source = draft.source.replace(self.rules)
            draft.lists = {name: words for name, words in draft.lists.items() if name in self.lists}
        else:
            self._add_rules(draft)
        for name, entries in self.lists.items():
            kept = draft.lists[name].entries if name in draft.lists else ()
            draft.put_list(name, entries if self.mirrors else _merged(list(kept), entries))
        return "Push" if self.mode == "sync" else f"Import ({self.format})"

    def _not_chosen(self, chosen: dict[str, Any]) -> dict[str, Any]:
        """Another tool's file sets what a project has not chosen, such as the region of its language."""
        if self.format == "rulefuse":
            own = OPERATION.intersection(chosen)
            return {name: value for name, value in self.settings.items() if name not in own}
        settings = {name: value for name, value in self.settings.items() if name not in chosen}
        if self.language or self.settings.get("language", "").startswith(f"{chosen.get('language')}-"):
            settings["language"] = self.settings["language"]
        return settings

    def _add_rules(self, draft: NextRevision) -> None:
        before, verbatim = draft.source, draft.source.replace(self.rules)
        old, new = before.definitions(), verbatim.definitions()
        loses = set(before.rule_ids) - set(verbatim.rule_ids) or old.keys() - new.keys()
        # A project's own file brings its comments and order along, unless that would delete something.
        if not before.text.strip() or (self.format == "rulefuse" and self.rules.strip() and not loses):
            draft.source = verbatim
        else:
            merged = before.merge(self.rules)
            draft.source = merged.replace(carried_over(merged.text, self.rules))
        draft.warnings += [
            f"The file's definition of @{name} replaces the project's: {pattern}"
            for name, pattern in old.items()
            if new.get(name, pattern).split() != pattern.split()
        ]


Action = (
    ReplaceRules
    | PutRule
    | RemoveRule
    | PutList
    | EditList
    | RemoveList
    | RenameIntent
    | Restore
    | Configure
    | Import
)


class Edit(BaseModel):
    """`expected` holds the revisions that `If-Match` named."""

    action: Annotated[Action, Field(discriminator="do")]
    expected: list[int] | None = None


def _summary(before: Source, after: Source) -> str:
    """Names what a new rule file changes: `Add 2 rules: greet, bye`."""
    old, new = (
        {line.identity: line for line in (*s.outline.definitions, *s.outline.rules)} for s in (before, after)
    )
    added, gone = [new[key] for key in new if key not in old], [old[key] for key in old if key not in new]
    names = [
        *dict.fromkeys(
            f"@{line.name}" if line.kind == "definition" else line.name or "entities" for line in added + gone
        )
    ]
    if not names:
        return "Change comments, order or layout"
    verb, lines = "Change" if added and gone else "Add" if added else "Delete", max(len(added), len(gone))
    rest = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return f"{verb} {lines:,} line{'s' * (lines > 1)}: {', '.join(map(excerpt, names[:_NAMED]))}{rest}"


def missing_list(name: str) -> NotFound:
    return NotFound(f"The project has no list {name!r}.")


def _merged(kept: list[Entry], added: list[Entry]) -> list[Entry]:
    synonyms: dict[str, dict[str, None]] = {}
    for entry in (*kept, *added):
        synonyms.setdefault(entry.value, {}).update(dict.fromkeys(entry.synonyms))
    return [Entry(value, tuple(others)) for value, others in synonyms.items()]
