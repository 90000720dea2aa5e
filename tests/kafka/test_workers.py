"""Workers that serve targets: sharing, stopping, freezing and dying."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from skillstream import UsageError
from skillstream.events.types import RunClaimed, RunFinished, SkillAccepted
from tests.kafka.pad import note, teach
from tests.kafka.rig import DEVICES, eventually
from tests.standin.solver import Solver


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor()
    yield pool
    pool.shutdown(wait=False)


@pytest.fixture
def taught(crew, notes):
    client = crew.client()
    assert teach(client, notes.target()).skill
    return client


@pytest.fixture
def watchful(crew, taught):
    """A client that soon gives up on a silent worker."""
    crew.kafka["silence"] = 4
    return crew.client()


def serve(crew, notes, **more):
    worker = crew.worker(DEVICES, targets={notes.name: notes.entry(**more)})
    worker.wait_until_ready()
    return worker


def reached(notes, text, what):
    """Wait for the run that writes this note to take that step, and give its id."""
    return eventually(lambda: [e["run"] for e in notes.journal() if (e["text"], e["what"]) == (text, what)])[0]


def owner(client, run):
    return next(event.owner for event in client.events(run) if isinstance(event, RunClaimed))


def test_two_workers_that_learn_a_task_at_once_end_with_one_skill_which_a_third_replays(crew, notes, model, threads):
    def steps(plan, values):
        plan.click("New note")
        plan.type("Text", values["text"])
        plan.click("Save")

    model.solvers.append(Solver(note("{text}"), steps, "{text}"))
    slow = notes.entry(address=notes.address.replace("pause=0", "pause=0.3"), reset="true")
    learners = [crew.worker(DEVICES, targets={notes.name: slow}) for _ in range(2)]
    crew.ready()
    client = crew.client()
    results = list(threads.map(lambda text: client.run(note(text), on=notes.name), ("One", "Two")))
    assert [result.route for result in results] == ["explored"] * 2, results
    assert len({owner(client, result.run_id) for result in results}) == 2
    verdicts = [e for result in results for e in client.events(result.run_id) if isinstance(e, SkillAccepted)]
    assert [verdict.trial.ok for verdict in verdicts] == [True, True]
    (skill,) = (each for each in client.skills() if each.app == notes.name)
    assert [worker.stop() for worker in learners] == [0, 0]
    serve(crew, notes)
    result = client.run(note("Three"), on=notes.name)
    assert (result.ok, result.skill, result.llm_calls) == (True, skill.id, 0)


def test_a_busy_worker_leaves_tasks_to_an_idle_one_and_a_cancel_frees_it(crew, notes, taught, threads, command):
    first = serve(crew, notes)
    hanging = threads.submit(taught.run, note("hang after Text"), on=notes.name)
    run = reached(notes, "hang after Text", "Text")
    second = serve(crew, notes)
    assert owner(taught, taught.run(note("Meanwhile"), on=notes.name).run_id) in second.output
    assert command(crew, "runs", "cancel", run)[1]["code"] == hanging.result().code == "cancelled"
    assert second.stop() == 0
    code, after = command(crew, "run", note("After"), "--on", notes.name)
    assert code == 0 and owner(taught, after["run_id"]) in first.output
    assert notes.saved() == ["First", "Meanwhile", "After"] and notes.overlaps() == []


def test_a_frozen_worker_that_resumes_sends_nothing_for_the_run_it_lost(crew, notes, watchful):
    worker = serve(crew, notes)
    result = watchful.run(note("freeze after Text"), on=notes.name)
    assert (result.outcome, result.code) == ("unknown", "interrupted")
    worker.process.send_signal(signal.SIGCONT)
    assert watchful.run(note("Next"), on=notes.name).ok
    assert notes.saved() == ["First", "Next"]
    assert [event.result for event in watchful.events(result.run_id) if isinstance(event, RunFinished)] == [result]


def test_a_killed_workers_run_is_unknown_and_moves_to_no_other(crew, notes, watchful, threads):
    worker = serve(crew, notes)
    hanging = threads.submit(watchful.run, note("hang after Save"), on=notes.name)
    reached(notes, "hang after Save", "Save")
    worker.process.kill()
    serve(crew, notes)
    assert (hanging.result().outcome, hanging.result().effects) == ("unknown", ('click "Save"',))
    assert watchful.run(note("Next"), on=notes.name).ok
    assert notes.saved() == ["First", "hang after Save", "Next"]


def test_a_shutdown_finishes_the_run_under_way_and_leaves_the_next_to_another(crew, notes, taught, threads):
    worker = serve(crew, notes, address=notes.address.replace("pause=0", "pause=0.5"))
    running = threads.submit(taught.run, note("Under way"), on=notes.name)
    reached(notes, "Under way", "Text")
    waiting = threads.submit(taught.run, note("Waiting"), on=notes.name)
    assert worker.stop() == 0
    assert running.result().ok and notes.saved() == ["First", "Under way"]
    serve(crew, notes)
    assert waiting.result().ok


def test_a_task_that_no_worker_serves_expires_and_never_runs(crew, notes, taught):
    with pytest.raises(UsageError, match="No worker has ever served"):
        taught.run(note("Typo"), on=notes.name)
    assert serve(crew, notes).stop() == 0
    result = crew.client(task_expiry=1).run(note("Late"), on=notes.name)
    assert (result.outcome, result.code) == ("failed", "expired") and "free device" in result.reason
    serve(crew, notes)
    assert taught.run(note("Next"), on=notes.name).ok
    assert notes.saved() == ["First", "Next"]


def test_a_secret_in_a_skills_slot_is_refused_before_it_travels(crew, notes):
    client = crew.client()
    with client.teach('Write a note "Zq9-plum"', on=notes.target(), slots={"token": "Zq9-plum"}) as lesson:
        lesson.click("New note")
        lesson.type("Text", "Zq9-plum")
        lesson.click("Save")
    assert lesson.skill, lesson.reason
    serve(crew, notes)
    with pytest.raises(UsageError, match="never travels"):
        crew.client().run(note("Xw7-fern"), on=notes.name)
    assert not any(b"Xw7-fern" in record.value for record in crew.records("events", "library"))
