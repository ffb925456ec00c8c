"""The options that commands share. Each dataclass is a group; see `with_groups`."""

import os
import shlex
import tomllib
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from advgame.core.utilities import Utilities
    from advgame.files import Dataset, Unlabelled
    from advgame.models import SavedModel
    from advgame.models.recipes import Scenario


def _reading(*names: str, help: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the data")


def _game(*names: str, help: str, metavar: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="The game")


def _command(*names: str, help: str, metavar: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="A program as the model")


Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds every random choice.")]
Output = Annotated[Path | None, Option("--output", "-o", help="Write here instead of to stdout.")]
Instances = Annotated[
    Path, Argument(help="Mail, a table, or a file with a message on each line; - is stdin.")
]
Reference = Annotated[
    Path | None,
    _game(
        help="A table that states the range of each number, or texts with the words to add.",
        metavar="FILE",
    ),
]
MaxQueries = Annotated[
    int, Option(min=1, help="Queries a row, on average, to a model that cannot be read.")
]
Jobs = Annotated[int, Option(help="Parallel jobs; -1 uses every core.")]
Text = Annotated[
    list[str] | None, _reading(help="The column of texts; repeat to join several.", metavar="COL")
]
Positive = Annotated[str | None, _reading(help="The malicious class.", metavar="VALUE")]


@dataclass(frozen=True)
class Reading:
    """The fields of `advgame.files.Layout`, as options."""

    inside: Annotated[
        str | None, _reading(help="Read only this folder or file of DATA.", metavar="NAME")
    ] = None
    encoding: Annotated[str | None, _reading(help="Such as cp1251.", metavar="NAME")] = None
    separator: Annotated[str | None, _reading(help="A character, or tab.", metavar="CHAR")] = None
    decimal: Annotated[str | None, _reading(help="The decimal mark.", metavar="CHAR")] = None
    header: Annotated[bool | None, _reading(help="Whether the first row names the columns.")] = None
    quotes: Annotated[bool | None, _reading(help="Whether quotes enclose values.")] = None
    skip_lines: Annotated[int | None, _reading(help="Lines above the table.", metavar="N")] = None
    categorical: Annotated[
        list[str] | None, _reading(help="Keep this column as written; repeatable.", metavar="COL")
    ] = None
    ignore: Annotated[
        list[str] | None, _reading(help="Leave out this column; repeatable.", metavar="COL")
    ] = None
    sheet: Annotated[str | None, _reading(help="A workbook's sheet.", metavar="NAME")] = None

    @property
    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def read_table(self, path: Path) -> Any:
        from advgame.files import read_table

        return read_table(path, **self.keywords)

    def read_for(self, model: "SavedModel", path: Path, text: list[str] | None) -> "Unlabelled":
        """Instances in the form that `model` takes."""
        from advgame.files import read_instances
        from advgame.models import CommandModel
        from advgame.models.inputs import hides_input

        keywords = self.keywords | {"categorical": model.string_columns + (self.categorical or [])}
        read = None
        if hides_input(model.estimator):
            # Without a column of texts, the data is taken for a table.
            with suppress(ValueError) if not text else nullcontext():
                read = read_instances(path, None, text, progress=True, **keywords)
        if read is None:
            read = read_instances(path, model.columns, text, progress=True, **keywords)
        notes = read.notes
        if model.scenario is None and not isinstance(model.estimator, CommandModel):
            malicious = model.class_names[1]
            notes += (f"The model's malicious class is {malicious}; --positive names the other.",)
        return replace(read, instances=model.conform(read.instances), notes=notes)

    def read_reference(self, model: "SavedModel", path: Path | None, text: list[str] | None) -> Any:
        """The texts or table of --reference, if there is one, in the form that `model` takes."""
        if path is None:
            return None
        # These pick parts of DATA. Columns without names can only be left out by --ignore.
        own = replace(self, inside=None, sheet=None, ignore=None if model.columns else self.ignore)
        return own.read_for(model, path, text).instances


@dataclass(frozen=True)
class Labels:
    text: Text = None
    label: Annotated[str | None, _reading(help="The column of classes.", metavar="COL")] = None
    positive: Positive = None
    negative: Annotated[
        str | None,
        _reading(help="The legitimate class; all others are malicious.", metavar="VALUE"),
    ] = None

    def read(self, path: Path, reading: Reading) -> "Dataset":
        from advgame.files import read_dataset

        return read_dataset(path, **asdict(self), **reading.keywords, progress=True)


@dataclass(frozen=True)
class ThreatChoice:
    threat: Annotated[
        str | None,
        _game(
            help="add-and-misspell (the default for text), add-words, add-length, synonyms, "
            "remove-words, misspell, any-column (the default for tables), or a TOML file.",
            metavar="NAME|FILE",
        ),
    ] = None
    reward: Annotated[
        str | None,
        _game(
            help="What an evasion is worth: a number or a column. By default the threat "
            "file's, 3 for any-column, or else 20.",
            metavar="N|COL",
        ),
    ] = None
    synonyms: Annotated[
        Path | None,
        _game(
            help="WordNet's folder, or a CSV file whose lines give a word, then its synonyms.",
            metavar="PATH",
        ),
    ] = None

    @property
    def paths(self) -> list[Path | None]:
        """The files and folders that the threat is read from."""
        from advgame.threats.wordnet import WORDNET_FOLDER

        file, paths = Path(self.threat or ""), [self.synonyms]
        if self.threat == "synonyms":
            paths.append(Path(WORDNET_FOLDER))
        if file.is_file():
            paths.append(file)
            # A faulty file is reported when it is built.
            with suppress(ValueError, LookupError, TypeError):
                paths.append(
                    file.parent / tomllib.loads(file.read_text("utf-8-sig"))["synonyms"]["wordnet"]
                )
        return paths

    def build(self, instances: Any, model: "SavedModel | None" = None) -> "Scenario":
        """The threat to these instances. By default, the one that `model` was trained for."""
        from advgame.models.recipes import TEXT_THREAT, choose_scenario
        from advgame.threats import TableThreat

        trained_for = model.scenario if model else None
        if model and model.text_columns:
            trained_for = choose_scenario(instances, TEXT_THREAT)
        given = self.threat, self.reward, self.synonyms, trained_for
        chosen = choose_scenario(instances, *given, model.columns if model else None)
        reads_categories = model and model.string_columns and not model.text_columns
        if reads_categories and not isinstance(chosen.threat, TableThreat):
            raise ValueError(f"the threat {chosen.name} edits text, but the model reads none")
        return chosen


@dataclass(frozen=True)
class Payoffs:
    values: Annotated[
        str | None,
        _game(
            "--utilities",
            help="The worth of a true and a false positive, then a false and a true negative. "
            "By default a model file's own, or else 1,-10,-1,1.",
            metavar="TP,FP,FN,TN",
        ),
    ] = None

    def utilities(self, remembered: "Utilities | None" = None) -> "Utilities":
        from advgame.core.utilities import Utilities

        if self.values is None:
            return remembered or Utilities(1.0, -10.0, -1.0, 1.0)
        try:
            caught, blocked, missed, delivered = map(float, self.values.split(","))
        except ValueError:
            raise ValueError(
                f"--utilities takes four numbers such as 1,-10,-1,1, not {self.values!r}"
            ) from None
        return Utilities(caught, blocked, missed, delivered)


@dataclass(frozen=True)
class ModelChoice:
    model: Annotated[
        Path | None,
        Option(
            help="A file from `advgame train`, XGBoost, LightGBM, skops or joblib.", metavar="FILE"
        ),
    ] = None
    trust: Annotated[
        bool, Option("--trust", help="Load a joblib file, which can run any code.")
    ] = False
    model_command: Annotated[
        str | None, _command(help="A filter to run, without a shell.", metavar="COMMAND")
    ] = None
    command_feed: Annotated[
        str | None,
        _command(
            help="Its stdin: mail (one message a run; the default), mbox, lines or csv.",
            metavar="FORM",
        ),
    ] = None
    command_timeout: Annotated[
        float | None, _command(help="Seconds for one run; by default 60.", metavar="N")
    ] = None
    command_cutoff: Annotated[
        float | None, _command(help="A score with no verdict flags above this.", metavar="N")
    ] = None
    command_status: Annotated[
        int | None, _command(help="The exit status that flags, whatever is printed.", metavar="N")
    ] = None

    def __post_init__(self) -> None:
        if self.model is not None and self.model_command is not None:
            raise ValueError("give --model or --model-command, not both")
        if self.model_command is None and self._command_settings:
            raise ValueError(
                f"--command-{next(iter(self._command_settings))} needs --model-command"
            )

    @property
    def source(self) -> str | None:
        """Where the model comes from, in words, or None if no model is named."""
        if self.model_command is not None:
            return f"the command {self.model_command}"
        return None if self.model is None else str(self.model)

    @property
    def paths(self) -> list[Path | None]:
        """The model's file, or the files that its command names."""
        words = [word.rpartition("=")[2] for word in shlex.split(self.model_command or "")]
        return [self.model, *map(Path, filter(os.path.isfile, words))]

    def require(self, positive: str | None = None) -> "SavedModel":
        from advgame.models import CommandModel, SavedModel, load_model

        if self.model_command is not None:
            command = CommandModel(self.model_command, **self._command_settings)
            names = ("ham", "spam") if command.reads_texts else ("legitimate", "malicious")
            return SavedModel(command, True, (names[0], positive or names[1]))
        if self.model is None:
            raise ValueError(
                "name a model with --model FILE or --model-command; `advgame train` makes one"
            )
        return load_model(self.model, trust=self.trust, positive=positive)

    @property
    def _command_settings(self) -> dict[str, Any]:
        return {
            name.removeprefix("command_"): value
            for name, value in asdict(self).items()
            if name.startswith("command_") and value is not None
        }
