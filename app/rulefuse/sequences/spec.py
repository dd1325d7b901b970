"""What to train: the body of a training request, checked in full before any job is queued."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from rulefuse.limits import NAME_CHARS

Task = Literal["classify", "predict"]
Network = Literal["ffnn", "rnn", "gru", "lstm"]
Fusion = Literal["none", "early", "mid", "late"]
Units = Literal["dr_p", "dr_n"]

Token = Annotated[str, StringConstraints(max_length=NAME_CHARS)]
Label = Annotated[str, StringConstraints(min_length=1, max_length=NAME_CHARS)]

MAX_CONTEXT = 32
MAX_TOKENS = 1_000_000
MAX_VOCABULARY = 50_000
MAX_LABELS = 1_000
MAX_DR_N_UNITS = 200_000

_PREDICTION_CONTEXT = 5


class SequenceSpec(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        json_schema_extra={
            "examples": [
                {
                    "task": "classify",
                    "sequences": [
                        ["le", "di", "le"],
                        ["wi", "je", "wi"],
                        ["le", "di", "di"],
                        ["wi", "je", "je"],
                    ],
                    "labels": ["ABA", "ABA", "ABB", "ABB"],
                },
                {
                    "task": "predict",
                    "sequences": [["le", "di", "le"], ["wi", "je", "wi"], ["de", "we", "de"]],
                },
            ]
        },
    )

    task: Task = Field(description="`classify` labels a sequence; `predict` gives its next token.")
    sequences: list[Annotated[list[Token], Field(min_length=1, fail_fast=True)]] = Field(
        min_length=1,
        fail_fast=True,
        max_length=MAX_TOKENS,
        description="Lists of any strings; their lengths may differ.",
    )
    labels: list[Label] | None = Field(
        None, fail_fast=True, description="For `classify`: one label for each sequence."
    )
    network: Network | None = Field(None, description="By default `lstm`.")
    fusion: Fusion | None = Field(
        None, description="Where the comparisons enter. By default `late` to predict and `early` to classify."
    )
    units: Units = Field(
        "dr_p", description="For early fusion: a unit a pair of positions, or (`dr_n`) a pair and token."
    )
    context: int | None = Field(
        None,
        ge=1,
        le=MAX_CONTEXT,
        description="How many of the last tokens the model reads. By default 5 to predict, all to classify.",
    )
    hidden: int = Field(96, ge=4, le=512, description="The width of the hidden layers.")
    epochs: int = Field(40, ge=1, le=500, description="At most; training stops when validation does.")
    validation_share: float = Field(0.2, gt=0, le=0.5, description="The share of the data held out.")
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def chosen_network(self) -> Network:
        return self.network or "lstm"

    @property
    def chosen_fusion(self) -> Fusion:
        return self.fusion or ("late" if self.task == "predict" else "early")

    @property
    def chosen_context(self) -> int:
        """No wider than the data fills: the weights of a position that is always empty stay random."""
        longest = max(map(len, self.sequences))
        if self.task == "predict":
            return min(self.context or _PREDICTION_CONTEXT, longest - 1)
        return min(self.context or MAX_CONTEXT, longest)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.task == "classify":
            self._check_classification()
        else:
            self._check_prediction()
        if self.units == "dr_n" and self.chosen_fusion != "early":
            raise ValueError('units "dr_n" need fusion "early": mid and late fusion use DR_p units.')
        self._check_size()
        return self

    def _check_classification(self) -> None:
        if self.fusion == "late":
            raise ValueError('Late fusion predicts a token and cannot classify: use "mid" or "early".')
        labels = self.labels or []
        if len(labels) != len(self.sequences):
            raise ValueError(
                f"Each sequence needs one label, but there are {len(self.sequences)} sequences "
                f"and {len(labels)} labels."
            )
        distinct = len(set(labels))
        if not 2 <= distinct <= MAX_LABELS:
            raise ValueError(f"Classifying needs 2 to {MAX_LABELS:,} different labels, not {distinct:,}.")

    def _check_prediction(self) -> None:
        if self.labels:
            raise ValueError('Prediction takes no labels: leave them out, or set task to "classify".')
        if self.chosen_context == 0:
            raise ValueError("There is nothing to predict: at least one sequence needs two tokens or more.")

    def _check_size(self) -> None:
        tokens = sum(map(len, self.sequences))
        if tokens > MAX_TOKENS:
            raise ValueError(f"The sequences hold {tokens:,} tokens; the limit is {MAX_TOKENS:,}.")
        vocabulary = len({token for sequence in self.sequences for token in sequence})
        if vocabulary > MAX_VOCABULARY:
            raise ValueError(
                f"The sequences hold {vocabulary:,} different tokens; the limit is {MAX_VOCABULARY:,}."
            )
        pairs = self.chosen_context * (self.chosen_context - 1) // 2
        if self.units == "dr_n" and pairs * vocabulary > MAX_DR_N_UNITS:
            raise ValueError(
                f"{pairs} pairs of positions and {vocabulary:,} different tokens need {pairs * vocabulary:,} "
                f'DR_n units; the limit is {MAX_DR_N_UNITS:,}. Use units "dr_p" or a shorter context.'
            )
