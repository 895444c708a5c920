"""`leaflab library`: building, changing and checking a species library."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from imaging.errors import InputError
from leaflab.cli.app import app, group
from leaflab.cli.console import finish_batch, progress, say
from leaflab.cli.identify import LibraryFile, Method, Weights
from leaflab.cli.library_text import evaluation_lines, leaf_count, say_added
from leaflab.cli.options import CalibrationFile, Jobs, Json

SpeciesNames = Annotated[list[str] | None, typer.Argument(metavar="SPECIES", help="Names of species.")]

library_app = group("Build and check species libraries.\n\nExample: leaflab library add flora.lib species/")
app.add_typer(library_app, name="library")


@library_app.command()
def add(
    library: LibraryFile,
    folders: Annotated[
        list[Path], typer.Argument(metavar="FOLDER", help="Folders of images, or files with --species.")
    ],
    features: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="classical (the default) or pretrained, for a new library."),
    ] = None,
    species: Annotated[
        str | None, typer.Option(metavar="NAME", help="The species of all the images and folders given.")
    ] = None,
    same_leaf: Annotated[
        str | None,
        typer.Option(
            metavar="REGEX", help="Pictures show one leaf if this matches the same text in their names."
        ),
    ] = None,
    calibration: CalibrationFile = None,
    weights: Weights = None,
    jobs: Jobs = None,
) -> None:
    """Add leaves from a folder with a subfolder for each species.

    Creates the library if it does not exist.

    Example: leaflab library add flora.lib species/
    """
    from leaflab.batch import start_workers_early

    start_workers_early("leaflab.workflows.species.library", folders, jobs)
    from leaflab.workflows.species.library import add_to_library

    with progress("Reading leaves") as show:
        report = add_to_library(
            library, folders, features=features, species=species, same_leaf=same_leaf,
            calibration=calibration, weights=weights, jobs=jobs, progress=show,
        )  # fmt: skip
    say_added(report, library)
    finish_batch(report.failures)
    if not report.added and not report.duplicates:
        raise InputError("No leaves were found. Use pictures of whole leaves on a plain background.")


@library_app.command("list")
def list_species(
    library: LibraryFile,
    species: Annotated[str | None, typer.Argument(help="List this species' leaves.")] = None,
    leaves: Annotated[bool, typer.Option("--leaves", help="List every leaf, with its number.")] = False,
    removed: Annotated[bool, typer.Option("--removed", help="List the leaves that were removed.")] = False,
    as_json: Json = False,
) -> None:
    """List a library's species, or its leaves.

    Example: leaflab library list flora.lib
    """
    from dataclasses import asdict

    from leafid.recognition import Library

    opened = Library.open(library)
    if leaves or species or removed:
        records = [asdict(leaf) for leaf in opened.leaves(species, removed=removed)]
        lines = ["{id:>6}  {species}  {source}".format_map(record) for record in records]
    else:
        records = [asdict(each) for each in opened.species]
        lines = ["{leaf_count:>6}  {name}  {common_name}  {notes}".format_map(record) for record in records]
    print(json.dumps(records, indent=1) if as_json else "\n".join(map(str.rstrip, lines)))
    total = sum(each.leaf_count for each in opened.species)
    say(
        f"{library} has {leaf_count(total)} of {len(opened.species)} species, and {opened.features} features."
    )


@library_app.command()
def remove(
    library: LibraryFile,
    species: SpeciesNames = None,
    leaf: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Remove this one leaf. May be repeated.")
    ] = None,
) -> None:
    """Remove whole species, or single leaves.

    `restore` brings them back.

    Example: leaflab library remove flora.lib "Acer campestre"
    """
    from leafid.recognition import edit_library

    if bool(species) == bool(leaf):
        raise InputError("Give the species to remove, or single leaves with --leaf N, but not both.")
    with edit_library(library) as editor:
        for name in dict.fromkeys(species or ()):
            editor.remove_species(name)
        for number in dict.fromkeys(leaf or ()):
            editor.remove_leaf(number)
    say(f"Removed {', '.join(species or [f'leaf {number}' for number in leaf or ()])}.")
    say(f"To undo this, run: leaflab library restore {shlex.quote(str(library))}")


@library_app.command()
def restore(
    library: LibraryFile,
    species: SpeciesNames = None,
    leaf: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Restore this one leaf. May be repeated.")
    ] = None,
) -> None:
    """Bring back removed species or leaves.

    With no names, it undoes the latest `remove`.

    Example: leaflab library restore flora.lib
    """
    from leafid.recognition import edit_library

    with edit_library(library) as editor:
        restored = list(dict.fromkeys(leaf or ()))
        for number in restored:
            editor.restore_leaf(number)
        for name in dict.fromkeys(species or ()):
            restored += editor.restore_species(name)
        restored = restored or editor.undo_removal()
    say(f"Restored {leaf_count(len(restored))}.")


@library_app.command()
def purge(library: LibraryFile) -> None:
    """Delete the removed leaves from the file.

    This cannot be undone.

    Example: leaflab library purge flora.lib
    """
    from leafid.recognition import edit_library

    with edit_library(library) as editor:
        count = editor.purge()
    say(f"Deleted {leaf_count(count)} permanently.")


@library_app.command()
def rename(library: LibraryFile, old: str, new: str) -> None:
    """Give a species another name.

    Example: leaflab library rename flora.lib acer "Acer platanoides"
    """
    from leafid.recognition import edit_library

    with edit_library(library) as editor:
        editor.rename(old, new)
    say(f"Renamed {old} to {new}.")


@library_app.command()
def merge(library: LibraryFile, source: str, target: str) -> None:
    """Move all the leaves of the species SOURCE into TARGET.

    Example: leaflab library merge flora.lib "Betula alba" "Betula pubescens"
    """
    from leafid.recognition import edit_library

    with edit_library(library) as editor:
        editor.merge(source, target)
    say(f"Merged {source} into {target}.")


@library_app.command()
def move(library: LibraryFile, leaf: int, species: str) -> None:
    """Move one leaf to another species.

    Example: leaflab library move flora.lib 17 "Ulmus glabra"
    """
    from leafid.recognition import edit_library

    with edit_library(library) as editor:
        species = editor.move_leaf(leaf, species)
    say(f"Leaf {leaf} is now {species}.")


@library_app.command()
def describe(
    library: LibraryFile,
    species: str,
    common_name: Annotated[str | None, typer.Option(metavar="TEXT", help="Shown beside its name.")] = None,
    notes: Annotated[str | None, typer.Option(metavar="TEXT", help="Replaces the earlier notes.")] = None,
) -> None:
    """Set a species' common name or notes.

    Example: leaflab library describe flora.lib "Tilia cordata" --common-name "small-leaved lime"
    """
    from leafid.recognition import edit_library

    if common_name is None and notes is None:
        raise InputError("Give --common-name, --notes or both.")
    with edit_library(library) as editor:
        editor.annotate(species, common_name=common_name, notes=notes)


@library_app.command()
def recompute(
    library: LibraryFile,
    features: Annotated[str, typer.Option(metavar="NAME", help="classical or pretrained.")],
    weights: Weights = None,
) -> None:
    """Switch between classical and pretrained features.

    Example: leaflab library recompute flora.lib --features pretrained
    """
    from leaflab.workflows.species.library import change_features

    with progress("Computing features") as show:
        change_features(library, features, weights=weights, progress=show)
    say(f"{library} now uses {features} features.")


@library_app.command()
def evaluate(
    library: LibraryFile,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="DIR", help="Also write report.html and confusion.csv."),
    ] = None,
    method: Method = "default",
    as_json: Json = False,
) -> None:
    """Cross-validate a library, and find mislabelled leaves.

    Example: leaflab library evaluate flora.lib -o evaluation
    """
    from leafid.recognition import Library, evaluate_library
    from leaflab.workflows.species.reports import REPORT, write_evaluation

    opened = Library.open(library)
    with progress("Cross-validating") as show:
        evaluation = evaluate_library(opened, method, show)
    sources = {leaf.id: leaf.source for leaf in opened.leaves()}
    print(json.dumps(evaluation.as_json()) if as_json else "\n".join(evaluation_lines(evaluation, sources)))
    if out:
        write_evaluation(out, opened, evaluation)
        say(f"The report is {out / REPORT}")
