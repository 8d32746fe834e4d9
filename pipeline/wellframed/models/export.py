"""A network as the files of a model folder."""

import hashlib

from wellframed.models.folder import LOOK_GRAPH, SCORER_GRAPH, SETTINGS, WEIGHTS, FolderSettings
from wellframed.network.export import export_network
from wellframed.network.model import Network


def model_files(network: Network) -> dict[str, bytes]:
    files = dict(zip((WEIGHTS, LOOK_GRAPH, SCORER_GRAPH), export_network(network), strict=True))
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    settings = FolderSettings(architecture=network.architecture, sha256=digests)
    return files | {SETTINGS: settings.model_dump_json(indent=2).encode() + b"\n"}
