"""`medseg models`: the pretrained networks."""

from pathlib import Path

from medseg_gui.cli.console import interruptible, print_line
from medseg_gui.cli.parsers import Parser
from medseg_gui.networks import installing
from medseg_gui.networks.catalogue import NETWORKS, Network


def run_models(arguments: list[str]) -> int:
    by_name = {network.name: network for network in NETWORKS}
    parser = Parser("medseg models", description="Install, list or remove the pretrained networks.")
    parser.add_argument("action", choices=("install", "list", "remove"))
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{' or '.join(by_name)} (default: both)")
    parser.add_argument(
        "--from", dest="source", type=Path, metavar="DIR", help="install from this folder, offline"
    )
    parser.add_argument(
        "--to", type=Path, metavar="DIR", help="download into this folder, to carry elsewhere"
    )
    options = parser.parse_intermixed_args(arguments)
    if unknown := set(options.names) - set(by_name):
        parser.error(f"there is no network called {min(unknown)}; choose {' or '.join(by_name)}")
    for network in [by_name[name] for name in options.names] or NETWORKS:
        if options.action == "install":
            with interruptible() as progress:
                path = installing.install(network, progress, options.source, options.to)
            print_line(f"{network.name}: installed in {path.parent}")
        elif options.action == "remove":
            print_line(f"{network.name}: {'removed' if installing.remove(network) else _state(network)}")
        else:
            about = f"{network.title}, {network.megabytes} MB, {network.purpose}"
            print_line(f"{network.name}: {_state(network)}. {about}.")
    return 0


def _state(network: Network) -> str:
    if (path := network.weights) is None:
        return "not installed"
    return (
        f"installed in {path.parent}" if installing.is_intact(network, path) else "damaged; install it again"
    )
