"""The `linearlab` command."""

import click

from linearlab.cli.command import Group
from linearlab.cli.evaluate import evaluate
from linearlab.cli.fit import fit
from linearlab.cli.score import score
from linearlab.cli.serve import serve


@click.group(
    cls=Group,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="linearlab")
@click.pass_context
def main(context: click.Context) -> None:
    """Linear Lab. With no command, serve the dashboard."""
    if context.invoked_subcommand is None:
        context.invoke(serve)


main.add_command(serve)
main.add_command(fit)
main.add_command(score)
main.add_command(evaluate)
