"""The default commit slot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numsearch.core import Failure, InputError, Record
from numsearch.programs.source import imported_modules, is_standard, parse

# Nothing is gained by rewriting a program that failed in one of these ways.
_DEAD_ENDS = ("duplicate", "import", "size", "fixed", "screened", "skipped")


@dataclass(frozen=True, kw_only=True)
class Governance:
    """Which programs may become parents or win. Duplicates and forbidden imports never may."""

    imports: Sequence[str] | None = None
    """The only modules, with their submodules, that a program may import besides the standard library."""
    max_lines: int | None = None
    max_regressions: int | None = None
    """On the training and validation cases together."""
    require: Sequence[Callable[[Record], bool]] = ()
    """Predicates that a scored record must pass. A docstring becomes the reason for a refusal."""

    def __post_init__(self) -> None:
        if isinstance(self.imports, str):
            object.__setattr__(self, "imports", (self.imports,))
        if callable(self.require):
            object.__setattr__(self, "require", (self.require,))
        for predicate in self.require:
            if not callable(predicate):
                raise InputError(f"`require` takes functions of a record, not {predicate!r}.")
        for name in ("max_lines", "max_regressions"):
            limit = getattr(self, name)
            if limit is not None and not (isinstance(limit, int) and limit >= 0):
                raise InputError(f"`{name}` must be a whole number, 0 or more, not {limit!r}.")

    def review(self, record: Record, root: Record) -> str | None:
        outcome = record.outcome
        if isinstance(outcome, Failure) and outcome.kind in _DEAD_ENDS:
            return outcome.detail
        if not record.source.strip():
            return "it holds no program"
        lines = len(record.source.splitlines())
        if self.max_lines is not None and lines > self.max_lines:
            return f"it has {lines} lines, and at most {self.max_lines} are allowed"
        if isinstance(outcome, Failure):
            return None
        regressions = outcome.train.regressions + outcome.validation.regressions
        if self.max_regressions is not None and regressions > self.max_regressions:
            return f"it has {regressions} regressions, and at most {self.max_regressions} are allowed"
        return self._forbidden_import(record.source) or self._broken_predicate(record)

    def _forbidden_import(self, source: str) -> str | None:
        if self.imports is None:
            return None
        allowed = tuple(f"{name}." for name in (*self.imports, "numsearch.seeds"))
        for name in imported_modules(parse(source), members=True):
            if not is_standard(name) and not f"{name}.".startswith(allowed):
                return f"it imports {name}; allowed are {', '.join(('the standard library', *self.imports))}"
        return None

    def _broken_predicate(self, record: Record) -> str | None:
        for predicate in self.require:
            name = getattr(predicate, "__name__", type(predicate).__name__)
            try:
                if not predicate(record):
                    meaning = (predicate.__doc__ or "").strip().partition("\n")[0]
                    return f"it fails the rule {name}" + (f": {meaning}" if meaning else "")
            except Exception as error:  # The user's code, on a program that they have never seen.
                return f"the rule {name} raised {type(error).__name__}: {error}"
        return None
