"""What the views must say, counted straight from the events."""

from collections import Counter

from skillstream.events import types as events


def plain_counts(log):
    def of(kind):
        return [event for event in log if isinstance(event, kind)]

    undone = {event.run for event in of(events.SkillRejected) if event.undone}
    stopped = [e for e in of(events.RunFinished) if e.run in undone or not (e.result.ok or e.result.code == "dry_run")]
    return {
        "ids": [event.id for event in log],
        "types": Counter(type(event).__name__ for event in log),
        "runs": sorted((event.run, event.task.kind, event.task.instruction) for event in of(events.TaskSubmitted)),
        "codes": {
            event.run: "undone" if event.run in undone else event.result.code for event in of(events.RunFinished)
        },
        "steps": Counter((event.run, event.description) for event in of(events.ActionStarted)),
        "confirmed": len(of(events.StepConfirmed)),
        "matches": Counter(event.verdict for event in of(events.TaskMatched)),
        "failures": len(of(events.DeviationFound)) + len(stopped),
        "tokens": sorted(event.input_tokens for event in of(events.ModelCalled)),
    }


def view_counts(client):
    (row,) = client.sql("""
        SELECT (SELECT list(id ORDER BY position) FROM events) AS ids, (SELECT list(type) FROM events) AS types,
            (SELECT list([run_id, kind, instruction]) FROM runs) AS runs,
            (SELECT list([run_id, code]) FROM runs WHERE code IS NOT NULL) AS codes,
            (SELECT list([run_id, description]) FROM steps WHERE verb IS NOT NULL) AS steps,
            (SELECT count(*) FROM steps WHERE status IN ('confirmed', 'skipped')) AS confirmed,
            (SELECT list(verdict) FROM matches) AS matches, (SELECT count(*) FROM failures) AS failures,
            (SELECT list(input_tokens ORDER BY input_tokens) FROM llm_calls) AS tokens
    """)
    return row | {
        "types": Counter(row["types"]),
        "runs": sorted(map(tuple, row["runs"])),
        "codes": dict(row["codes"] or ()),
        "steps": Counter(map(tuple, row["steps"] or ())),
        "matches": Counter(row["matches"]),
        "tokens": row["tokens"] or [],
    }


def assert_views_agree(client):
    assert view_counts(client) == plain_counts(client.events())
