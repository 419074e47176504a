"""How an option is declared. Its flag, its TOML key, its API keyword and where it is refused all follow from that."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

from evalreport.core.errors import UsageError, nearest
from evalreport.core.files import Source
from evalreport.core.options.values import ValueKind


class Setting(enum.Enum):
    """A setting in which some options have no meaning. The value is what the user is then told."""

    ARRAYS = "{name} is an option of evaluate_file(), not of evaluate()."
    COMPARISON = "{flag} belongs to the report on one model, not to a comparison."
    ONE_MODEL = "{flag} belongs to a comparison of models: evalreport compare."
    SAVED_RESULT = "{flag} needs the table of predictions, and {file} is a saved result."


@dataclass(frozen=True)
class Option:
    """All that is declared of one option."""

    default: Any
    kind: ValueKind
    metavar: str
    help: str
    short_flag: str | None
    not_for: tuple[Setting, ...]
    is_incidental: bool  # it bears on no headline figure, so results that differ in it can be held to each other


def option(
    default: Any,
    kind: ValueKind,
    metavar: str,
    help: str,
    *,
    short_flag: str | None = None,
    not_for: tuple[Setting, ...] = (),
    is_incidental: bool = False,
) -> Any:
    """A field of an `OptionSet`."""
    declared = Option(default, kind, metavar, help, short_flag, not_for, is_incidental)
    return field(default=default, metadata={Option: declared})


def flag(name: str) -> str:
    """An option's name on the command line."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class OptionSet:
    """Options that belong together. Each field is made by `option`."""

    # Where none of the options that this very class declares has a meaning.
    not_for: ClassVar[tuple[Setting, ...]] = ()

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {item.name: item.metadata[Option] for item in fields(cls)}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        declared = cls.declared()
        values = {}
        for name, value in given.items():
            if name not in declared:
                raise UsageError(f"Unknown option {name!r}.{nearest(name, declared)}")
            if value is None:
                continue
            try:
                values[name] = declared[name].kind.parse(value)
            except (TypeError, ValueError) as error:
                raise UsageError(f"{flag(name)} cannot be {value!r}: {error}.") from error
        return cls(**values)

    @classmethod
    def meaningless_in(cls, setting: Setting) -> list[str]:
        """The names of the options that have no meaning in that setting."""
        names = {name for name, declared in cls.declared().items() if setting in declared.not_for}
        for base in cls.__mro__:
            if issubclass(base, OptionSet) and setting in vars(base).get("not_for", ()):
                names.update(base.declared())
        return [name for name in cls.declared() if name in names]

    def chosen(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        declared = self.declared()
        return {name: value for name, value in vars(self).items() if value != declared[name].default}

    def refuse_meaningless(self, setting: Setting, **details: str) -> None:
        """Raises a UsageError for an option that was chosen, and has no meaning in that setting."""
        chosen = self.chosen()
        for name in self.meaningless_in(setting):
            if name in chosen:
                raise UsageError(setting.value.format(name=name, flag=flag(name), **details))

    def sources(self) -> dict[str, Source]:
        """The options that name further input files."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Source)}
