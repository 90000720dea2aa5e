from benchmarks.learning.__main__ import main


def test_a_sample_of_the_learning_experiment_stops_calling_the_model(capsys):
    assert main(["--only", "bluetooth", "--arm", "gate on"]) == 0
    rows = {line[:24].strip(): line[24:].split()[:5] for line in capsys.readouterr().out.splitlines()}
    assert rows["gate on, all"][:3] == ["10", "10", "0"]
    assert rows["gate on, first sight"][4] == "0%"
    assert rows["gate on, new values"][4] == rows["gate on, disturbances"][4] == "100%"
