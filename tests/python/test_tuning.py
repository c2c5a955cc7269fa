"""`Runtime.tune`, and the settings that use what it finds."""

from pathlib import Path

import numpy as np
import pytest

import kerndock

PLANTED = Path(__file__).parents[1] / "tuning" / "planted"


def test_a_search_reads_arrays_and_its_winner_is_used_after_a_reload(tmp_path):
    file = tmp_path / "tuning.toml"
    file.touch()
    runtime = kerndock.Runtime(plugin_paths=[PLANTED], tuning_file=file)
    assert runtime.kernel("weigh").constants == {"TILE": (1, 4, 2048)}
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    seen = []
    options = kerndock.TuneOptions(file, progress=lambda so_far: seen.append(so_far.trials))

    report = runtime.tune("weigh", options, x, y=y)

    assert (report.function, report.sizes, report.is_exhaustive) == ("weigh<f32>", {"n": 64}, True)
    assert [trial.constants for trial in report.timed] == [{"TILE": 1}, {"TILE": 4}]
    assert seen == [1, 2]
    assert not y.any()
    runtime.reload()
    weighed, ran = runtime.dispatch("weigh", x)
    assert ran[0] == report.best["TILE"]
    assert np.array_equal(weighed, x)


def test_wrong_options_and_what_progress_raises_reach_the_caller():
    runtime = kerndock.Runtime(plugin_paths=[PLANTED])
    with pytest.raises(kerndock.Error, match="budget"):
        runtime.tune("weigh", kerndock.TuneOptions(budget=-1), n=4)
    with pytest.raises(kerndock.Error, match="own geometry"):
        runtime.tune("weigh", kerndock.Launch(block=32), n=4)
    with pytest.raises(ZeroDivisionError):
        runtime.stream().tune("weigh", kerndock.TuneOptions(progress=lambda _: 1 / 0), n=4)
