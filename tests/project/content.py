"""A project's content as plain values, to compare."""


def batch_content(batch):
    readings = batch.readings
    arrays = [array.tobytes() for array in (readings.age, readings.signal, readings.value)]
    return {**vars(batch), "readings": (readings.names, *arrays)}


def content(snapshot):
    """All but the times and the file's name."""
    return {
        "batches": [batch_content(batch) for batch in snapshot.batches],
        "roles": snapshot.roles,
        "setup": snapshot.setup,
        "site": snapshot.site,
        "imports": [(record.added, record.extended) for record in snapshot.imports],
        "versions": [
            (v.model.label, v.state, v.model.held_out.predicted.tobytes()) for v in snapshot.versions
        ],
    }


def actions(snapshot):
    return [entry.action for entry in snapshot.history]
