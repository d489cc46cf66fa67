"""The project file. `project.Project` changes it on the engine thread; `snapshot.Snapshot` shows it."""
