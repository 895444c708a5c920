"""What the content of every record has in common."""

from leaflab.workspace.fields import (
    Count,
    Frozen,
    RecordId,
)


class Entry(Frozen):
    """The content of a record."""

    @property
    def subject(self) -> str | None:
        """The id of the record that this one is about."""
        return None

    @property
    def rank(self) -> int:
        """Among records of one kind about one subject, the highest is the current one."""
        return 0

    @property
    def files(self) -> tuple[str, ...]:
        return ()

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        """The kind and id of each record that must be stored before this one."""
        return []


class Revised(Entry):
    revision: Count = 0

    @property
    def rank(self) -> int:
        return self.revision


class NamesSpecies(Entry):
    name_changes: Count = 0
    """How many name changes preceded this record. Only later ones apply to its species."""


class AboutCapture(Revised):
    capture: RecordId

    @property
    def subject(self) -> str:
        return self.capture

    @property
    def parents(self) -> list[tuple[str, str | None]]:
        return [("capture", self.capture)]


def kind_of(entry_type: type[Entry]) -> str:
    return entry_type.model_fields["kind"].default
