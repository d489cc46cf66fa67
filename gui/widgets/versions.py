"""Model versions in a drop-down list."""

from engine.project.snapshot import Snapshot


def version_names(snapshot: Snapshot) -> dict[object, str]:
    """By number, the newest first."""
    return {
        version.number: version.model.label + ("" if version.state == "draft" else f"  ({version.state})")
        for version in reversed(snapshot.versions)
    }
