"""What an import says of the file, and of what it did to the project."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from rulefuse.data.artifacts import ModelKind
from rulefuse.formats.contents import Skipped
from rulefuse.formats.difference import Lines
from rulefuse.server.services.examples import Conflicting

ImportMode = Literal["add", "sync", "replace"]

LISTED = 200
SAMPLES = 10


class Sample(BaseModel):
    text: str
    intent: str | None


class EntityRecall(BaseModel):
    annotated: int
    found: int


class SettingChange(BaseModel):
    name: str
    project: Any
    file: Any
    applied: bool


class ImportedModel(BaseModel):
    kind: ModelKind
    name: str
    model: int = Field(description="Its version in this project.")
    live: bool
    was_live: int | None = Field(description="The version that served before.")


class ImportReport(BaseModel):
    format: str
    encoding: str
    encoding_sample: str | None = Field(
        description="Unless it is UTF-8: a line that depended on the encoding."
    )
    mode: ImportMode
    dry_run: bool
    language: str
    revision: int
    intents: int = Field(description="In the file; out of scope is not an intent.")
    examples: int = Field(
        description="Distinct pairs of text and intent in the file, out-of-scope ones included."
    )
    out_of_scope: int
    duplicates: int = Field(description="Pairs that the file holds more than once.")
    lists: int
    messages: int
    responses: int
    conversations: int = 0
    samples: list[Sample] = Field(description="A few of the examples, from all over the file.")
    message_samples: list[str]
    entities: EntityRecall = Field(
        description="Entities annotated in the file, and how many the rules find again."
    )
    unfilled_entities: list[str] = Field(description="Entities that the file names, and that nothing finds.")
    skipped: list[Skipped]
    added: dict[str, int] = Field({}, description="What was new to the project.")
    removed: dict[str, int] = Field({}, description="What the file lacks, and was deleted.")
    not_in_file: dict[str, int] = Field({}, description="What the file lacks, and was kept.")
    new: Lines = Field({}, description=f"The first {LISTED} of each kind in `added`.")
    only_in_project: Lines = Field({}, description="The same for `removed` and `not_in_file`.")
    changed_examples: int = Field(
        0, description="Those whose annotations changed, or whether they are tests."
    )
    relabelled: int = Field(0, description="With `exact`: examples whose text has left their intent.")
    settings: list[SettingChange] = Field([], description="Those that differ.")
    models: list[ImportedModel] = []
    renamed: dict[str, str] = Field(
        {}, description="Intents that have another name in the file. Models follow."
    )
    untrained_intents: list[str] = Field([], description="They have examples, but the live model lacks them.")
    conflicts: list[Conflicting] = Field(
        [], description="Texts that now stand under several intents. All are kept."
    )
    warnings: list[str] = []

    def note(self, kinds: tuple[str, ...], new: Lines, lacking: Lines, deleted: bool) -> None:
        """Counts and lists these kinds of a difference between the file and the project."""
        for counts, listed, lines in (
            (self.added, self.new, new),
            (self.removed if deleted else self.not_in_file, self.only_in_project, lacking),
        ):
            counts |= {kind.replace("entries", "phrases"): len(lines.get(kind, ())) for kind in kinds}
            listed |= {kind: found[:LISTED] for kind, found in lines.items()}
