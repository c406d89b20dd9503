"""`whytree fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whytree.cli.options import DataFile, ModelOutput, Target, settings_from, with_settings
from whytree.cli.output import note, refuse_overwriting
from whytree.cli.reading import read, with_reading
from whytree.errors import WhytreeError
from whytree.learn.settings import parse_settings

if TYPE_CHECKING:
    from whytree.learn.evaluation import Recipe


@with_settings
@with_reading
def fit(
    data: DataFile,
    target: Target = None,
    output: ModelOutput = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it: .svg, .png, .pdf or .html.")
    ] = None,
    steps: Annotated[bool, typer.Option("--steps", help="Show the sums at each node.")] = False,
    language: Annotated[str | None, typer.Option(help="For --steps: en or zh.")] = None,
    stability: Annotated[
        bool, typer.Option("--stability", help="Show which splits survive resampling.")
    ] = False,
    score: Annotated[bool, typer.Option(help="End with a score on unseen rows.")] = True,
    **flags: Any,
) -> None:
    """Grow a tree from a table, print it, and score it on rows that it did not see.

    Example: whytree fit penguins.csv --target species --max-depth 3 -o penguins.json
    """
    from whytree.data.summary import understood
    from whytree.judging import stability_by
    from whytree.learn.evaluation import recipe_for
    from whytree.learn.learner import learn
    from whytree.tree import Tree

    _check_outputs(data, output, plot)
    if language is not None and not steps:
        raise WhytreeError("--language applies only to --steps.")
    settings = parse_settings(settings_from(flags))
    recipe = recipe_for(read(data, flags), target, settings)
    for line in (*understood(recipe.whole.training), *recipe.whole.training.left_out):
        note(line)
    model = learn(recipe.whole, settings)
    tree = Tree(model, settings.n_jobs)
    for line in model.notes[len(recipe.whole.training.left_out) :]:
        note(line)
    if output is not None:
        tree.save(output)
        note(f"Saved the tree to {output}.")
    if plot is not None:
        tree.plot(plot)
        note(f"Drew the tree in {plot}.")
    if steps:
        print(tree.steps(recipe.table, language=language), end="\n\n")
    print(tree.to_text(notes=False))
    if stability:
        print(f"\n{stability_by(recipe, model)}")
    if score:
        _print_score(recipe)


def _check_outputs(data: Path, output: Path | None, plot: Path | None) -> None:
    refuse_overwriting(output, data)
    refuse_overwriting(plot, data)
    if plot is not None:
        from whytree.draw.picture import check_path

        check_path(plot)
        if output is not None and output.resolve() == plot.resolve():
            raise WhytreeError("--plot and --output name the same file.")


def _print_score(recipe: "Recipe") -> None:
    from whytree.judging import unseen_score

    try:
        card = unseen_score(recipe)
    except WhytreeError as error:
        note(f"There is no score on unseen rows. {error}")
    else:
        print(f"\n{card.basis}\n{card.headline}")
