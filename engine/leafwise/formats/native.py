"""Our own pipeline format: `activities` for a graph, or `steps` for a sequence."""

from __future__ import annotations

from pathlib import Path

from leafwise.formats.activities import ActivityReader
from leafwise.formats.declarations import read_bindings, read_declarations
from leafwise.formats.documents import Document
from leafwise.formats.reader import Reader
from leafwise.formats.surroundings import Surroundings
from leafwise.model.pipeline import Pipeline, System
from leafwise.model.shapes import Key, Kind, Shape

PIPELINE = Shape(
    "a pipeline",
    [
        Key("name", Kind.TEXT, "The name by which others call it; the file's name by default."),
        Key("activities", Kind.BODY, "A graph, by Data Factory's rules."),
        Key("steps", Kind.BODY, "A sequence with exceptions, by Data Services' rules."),
        Key("description", Kind.TEXT, "A note for people."),
        Key("parameters", Kind.DECLARATIONS, "Each with its default. One without a value is unknown."),
        Key("variables", Kind.DECLARATIONS, "Each with its starting value."),
        Key("data", Kind.MAPPING, "Local files, folders and databases, by dataset or database name."),
        *(
            Key(name, Kind.ANY, "As in Data Factory; it has no effect on a run.")
            for name in ("annotations", "folder", "concurrency", "policy", "lastPublishTime")
        ),
        Key("$schema", Kind.TEXT, "For editors."),
    ],
)


def read(document: Document, surroundings: Surroundings) -> list[Pipeline]:
    reader, path = Reader(), Path(document.place.file)
    fields = reader.fields(*document, PIPELINE)
    system = System.STEPS if "steps" in fields.places else System.GRAPH
    if "steps" in fields.places and "activities" in fields.places:
        message = "a pipeline has either 'activities' or 'steps'"
        reader.refuse(fields.place_of("steps").key, "wrong-system", message, "remove one of them")
    elif system.value not in fields.places and not reader.problems:
        reader.refuse(document.place, "not-a-pipeline", "this is not a pipeline", "add a list of 'activities'")
    pipeline = Pipeline(
        name=fields.get("name", path.stem),
        system=system,
        body=ActivityReader(reader, system).branch(fields, system.value),
        place=document.place,
        parameters=read_declarations(reader, fields, "parameters"),
        variables=read_declarations(reader, fields, "variables"),
        data=read_bindings(reader, fields),
        factory=surroundings.git_factory(path),
        description=fields.get("description", ""),
    )
    reader.finish()
    return [pipeline]
