"""New labels for a column, carried into the choices that name its old ones."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from linearlab.preparation import Filter
from linearlab.preparation.expression import with_literals
from linearlab.reading.spelling import value_text
from linearlab.spec import Label, SpecFields
from pages.ui.project.record import Work

Model = TypeVar("Model", bound=SpecFields)


def with_new_labels(
    work: Work, column: str, labels: dict[str, str], renamed: Mapping[str, str]
) -> tuple[Work, list[str]]:
    """`renamed` takes each label in use to its new one. The notices say where a merge widens a filter or an event."""

    def new(label: Label) -> Label:
        return renamed.get(value_text(label), label)

    def followed(model: Model) -> Model:
        changes: dict[str, object] = {}
        if column in model.reference:
            changes["reference"] = model.reference | {column: new(model.reference[column])}
        if model.formula.partition("~")[0].strip(" `").casefold() == column.casefold():
            events = {field: getattr(model, field, None) for field in ("positive", "usual_event")}
            changes |= {field: new(event) for field, event in events.items() if event is not None}
        return model.changed(**changes)

    filters, pooled, merged = dict(work.filters), dict(work.pooled), Counter(renamed.values())
    named = (filters[column].labels or ()) if column in filters else ()
    if named:
        filters[column] = Filter(labels=tuple(dict.fromkeys(str(new(label)) for label in named)))
    if isinstance(rare := pooled.get(column), tuple):
        pooled[column] = tuple(dict.fromkeys(str(new(label)) for label in rare))
    is_wider = sum(merged[label] for label in {str(new(label)) for label in named}) > len(named)
    # An expression finds a raw value under any label, so only the labels that the visitor gave need following.
    given = {old: label for old, label in renamed.items() if old != label and old not in labels}
    derived = {name: with_literals(text, column, given) for name, text in work.derived.items()}
    where = tuple(dict.fromkeys(with_literals(text, column, given) for text in work.where))
    joined = {old: label for old, label in renamed.items() if old not in labels and merged[label] > 1}
    is_wider |= any(
        with_literals(t, column, dict.fromkeys(joined, "")) != t for t in (*work.derived.values(), *work.where)
    )
    changed = work.changed(
        derived=derived,
        where=where,
        labels=work.labels | {column: labels},
        filters=filters,
        pooled=pooled,
        drafts={page: followed(draft) for page, draft in work.drafts.items()},
        pins=tuple(map(followed, work.pins)),
    )
    return changed, [f"A filter or condition on '{column}' now goes by the whole of each merged label."] * is_wider
