"""Plugins from installed packages. Each test makes a site-packages of its own."""

import importlib.util
import json
import os
import pickle
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

import kerndock
from plugin_files import write_plugin
from support import floats, refused

STORED = Path(__file__).parents[1] / "stored"
NEVER_IMPORTED = "raise SystemExit('it was imported')"


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site: packages"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.delenv("KERNDOCK_PLUGINS", raising=False)
    monkeypatch.chdir(tmp_path)
    return folder


def declare(site, distribution, entries):
    info = site / f"{distribution}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[kerndock.plugins]\n{entries}\n")
    return info


def install(site, package, plugin, *kernels, **manifest):
    declare(site, package, f"it = {package}")
    return write_plugin(site / package / plugin, *kernels, **manifest)


def install_built(site):
    """Offers `stored.twice`."""
    declare(site, "acme", "it = acme")
    (site / "acme").mkdir()
    return Path(shutil.copy(STORED / "0.1/stored.so", site / "acme"))


def paths_of(runtime):
    return {plugin.name: Path(plugin.path) for plugin in runtime.plugins()}


def command(site, *words, status=0):
    ended = subprocess.run(
        [sys.executable, "-B", "-m", "kerndock", *map(str, words)],
        env=os.environ | {"PYTHONPATH": f"{os.environ.get('PYTHONPATH', '')}:{site}"},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == status, ended.stdout + ended.stderr
    return ended


def test_a_kernel_is_found_by_name_among_a_packages_other_files(site, capfd):
    install_built(site)
    (site / "acme/__init__.py").write_text(NEVER_IMPORTED)
    (site / "acme/__pycache__").mkdir()
    (site / "acme/_speedups.so").symlink_to(kerndock._native.__file__)
    runtime = kerndock.Runtime(device="cpu")
    assert runtime.dispatch("stored.twice", floats(1, 2)).tolist() == [2, 4]
    assert runtime.reload().problems == ()
    assert capfd.readouterr().err == ""
    assert "stored" in [plugin.name for plugin in kerndock.Runtime.list_plugins()]


def test_a_package_from_0_7_is_found_by_its_entry_point(site):
    shutil.copytree(STORED / "0.7/site", site, dirs_exist_ok=True)
    runtime = kerndock.Runtime(device="cpu")
    assert paths_of(runtime)["sloped"] == site / "pkg/sloped.so"
    square = runtime.kernel("square")
    assert (square.backward, square.saved) == ("square_backward", ("slope",))
    y, slope = square(floats(1, 2))
    grad_x = runtime.dispatch("square_backward", floats(1, 10), slope)
    assert (y.tolist(), grad_x.tolist()) == ([3, 12], [6, 120])
    off = kerndock.Config.from_file(STORED / "0.7/off.toml")
    assert "sloped" not in paths_of(kerndock.Runtime(off))


def test_a_deployment_turns_them_off_or_denies_them(site):
    install(site, "acme", "p", "a", "b")
    Path("off.toml").write_text("plugins.installed = false")
    assert "p" not in paths_of(kerndock.Runtime(kerndock.Config.from_file("off.toml")))
    off = kerndock.Runtime(installed_plugins=False, installed_paths=[site / "acme"])
    assert (off.reload().added, "p" in paths_of(off)) == ((), False)
    assert [each.name for each in kerndock.Runtime(allow=["p"], deny=["*.a"]).kernels()] == ["p.b"]
    assert "p" not in paths_of(kerndock.Runtime(allow=["blas"]))


def test_installing_changes_no_names_meaning(site):
    own = write_plugin(Path("own/mine").absolute(), "k")
    install(site, "a", "theirs", "saxpy", "k", "reduce", "fresh")
    install(site, "b", "blas", "saxpy", version="99.0.0")
    install(site, "c", "mine", "k", version="99.0.0")
    install(site, "d", "pipelines", "k")
    (site / "a/theirs/k.cu").write_text("It fails if it is preloaded.")
    pipeline = (
        "[pipelines.p]\nparams = ['in f32 x[n]', 'out f32 y[n]']\nsteps = ['saxpy(1, x, x, y)']"
    )
    for versions in {}, {"*": "*"}:
        runtime = kerndock.Runtime(
            plugin_paths=[own], versions=versions, preload=["reduce"], pipelines=pipeline
        )
        names = [runtime.kernel(name).name for name in ("saxpy", "k", "fresh")]
        assert names == ["blas.saxpy", "mine.k", "theirs.fresh"]
        paths = paths_of(runtime)
        assert (paths["mine"], paths["blas"].name, [*paths][-1]) == (own, "blas.so", "theirs")


def test_one_never_stands_in_for_a_plugin_that_is_refused_or_gone(site):
    own = write_plugin(Path("own/mine").absolute(), "k")
    install(site, "acme", "mine", "k", version="2.0.0")
    with refused("not_found", "there is only version 1.0.0", "the name mine is taken"):
        kerndock.Runtime(plugin_paths=["own"], versions={"mine": ">=2"}).kernel("k")
    runtime = kerndock.Runtime(plugin_paths=["own"], versions={"mine": "*"})
    shutil.rmtree(own)
    assert runtime.reload().replaced == ()
    assert paths_of(runtime)["mine"] == own


@pytest.mark.parametrize("path", ["own", "own/mine/", "own/mine/plugin.toml", "mine.so", "open"])
def test_one_never_stands_in_for_a_plugin_that_cant_be_read(site, path):
    write_plugin(Path("own/mine"), "k", more="a typo")
    Path("mine.so").write_bytes(b"\x7fELF")
    write_plugin(Path("open/mine"), "k").parent.chmod(0o777)
    install(site, "acme", "mine", "k")
    with refused("not_found", "the name mine is taken"):
        kerndock.Runtime(plugin_paths=[path]).kernel("k")


def test_a_signature_doesnt_let_one_stand_in_for_what_the_lock_lists(site):
    declare(site, "acme", "it = acme")
    shutil.copytree(STORED / "0.6", site / "acme", ignore=shutil.ignore_patterns("source*"))
    write_plugin(Path("kept"), "k", more="a typo")
    Path("lock").write_text("version = 1\nplugins.kept.'plugin.toml' = '0'")
    trust = [STORED / "0.6/vendor.pem"]
    with refused("not_found", "the name kept is taken"):
        kerndock.Runtime(plugin_paths=["kept"], lock_file="lock", trust=trust).kernel("chain")


@pytest.mark.parametrize("how", ["add_path", "reload"])
def test_ones_own_plugin_displaces_an_installed_one_whatever_its_kernels(site, how):
    install_built(site)
    Path("own").mkdir()
    heard = []
    runtime = kerndock.Runtime(
        device="cpu",
        plugin_paths=["own"] if how == "reload" else [],
        log_sink=lambda _, text: heard.append(text),
    )
    theirs = runtime.kernel("twice")
    own = write_plugin(Path("own/stored").absolute(), "twice")
    report = runtime.reload() if how == "reload" else runtime.add_path("own")
    assert report == kerndock.ReloadReport((), ("stored",), ())
    assert (paths_of(runtime)["stored"], runtime.kernel("twice").parameters) == (own, ())
    assert "'four_times' meant stored.four_times, but is now gone" in heard
    assert theirs(floats(1, 2)).tolist() == [2, 4]

    ours = runtime.kernel("twice")
    manifest = own / "plugin.toml"
    manifest.write_text(manifest.read_text().replace("grid = 1", "grid = 1, doc = 'Edited.'"))
    assert runtime.reload() == kerndock.ReloadReport((), ("stored",), ())
    assert (ours.doc, theirs(floats(3)).tolist()) == ("Edited.", [6])


def test_only_an_added_path_displaces_a_bundled_plugin(site):
    Path("own").mkdir()
    runtime = kerndock.Runtime(device="cpu", plugin_paths=["own"])
    saxpy = runtime.kernel("saxpy")
    write_plugin(Path("own/blas"), "k")
    assert "it no longer has blas." in runtime.reload().problems[0]
    assert runtime.add_path("own") == kerndock.ReloadReport((), ("blas",), ())
    assert runtime.kernel("k").name == "blas.k"
    assert saxpy(2, floats(1), floats(10)).tolist() == [12]


def test_an_installed_plugin_keeps_its_globals_when_its_folder_is_added(site):
    library = install_built(site)
    runtime = kerndock.Runtime(device="cpu")
    stream = runtime.stream()
    stream.set_global("stored.gain", floats(10))
    stream.synchronize()
    assert runtime.add_path(library).replaced == ("stored",)
    assert runtime.dispatch("row_sums", floats([1, 2]))[0].tolist() == [30]


def test_a_reload_says_what_installing_and_uninstalling_have_done(site):
    install(site, "acme", "p", "k")
    heard = []
    runtime = kerndock.Runtime(log_sink=lambda _, text: heard.append(text))
    install(site, "other", "q", "k")
    assert runtime.reload().added == ("q",)
    assert heard == ["'k' meant p.k, but is now ambiguous"]
    for folder in "other", "other-1.0.dist-info":
        shutil.rmtree(site / folder)
    (problem,) = runtime.reload().problems
    assert "/other' is not a file or a folder" in problem
    assert runtime.kernel("q.k").name == "q.k"


def test_namesakes_go_by_their_distributions_names_or_by_version(site):
    later = install(site, "zeta", "p", "k", version="2.0.0")
    earlier = install(site, "Alpha", "p", "k")
    assert paths_of(kerndock.Runtime())["p"] == earlier
    assert paths_of(kerndock.Runtime(versions={"p": "*"}))["p"] == later


def test_dotted_namespace_and_editable_packages_are_found_and_not_imported(site, monkeypatch):
    declare(site, "acme", "a = plain.inner\nb = space.deep.inner\nc = redirected.inner")
    write_plugin(site / "plain/inner/a", "k")
    (site / "plain/__init__.py").write_text(NEVER_IMPORTED)
    write_plugin(Path("on_path/space/deep/inner"), "k")
    monkeypatch.syspath_prepend(Path("on_path").absolute())
    write_plugin(Path("checkout/inner/c"), "k")
    Path("checkout/__init__.py").write_text(NEVER_IMPORTED)

    class Finder:
        """As setuptools installs it."""

        def find_spec(self, name, path=None, target=None):
            if name == "redirected":
                return importlib.util.spec_from_file_location(name, "checkout/__init__.py")
            return PathFinder.find_spec(name, path) if name.startswith("redirected.") else None

    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Finder()])
    assert [*paths_of(kerndock.Runtime(bundled_plugins=False))] == ["a", "inner", "c"]
    assert not {"plain", "space", "redirected"} & sys.modules.keys()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "entry", ["it = gone", "it = good:thing", "it = ../good", "it =", "it = module", "no sign"]
)
def test_a_broken_entry_is_a_warning_that_names_its_distribution(site, caplog, entry):
    declare(site, "careless", entry)
    (site / "module.py").write_text(NEVER_IMPORTED)
    install(site, "good", "p", "k")
    assert kerndock.Runtime().kernel("k").name == "p.k"
    assert ["careless" in message for message in caplog.messages] == [True]


def test_a_damaged_distribution_or_plugin_spoils_no_other(site, caplog):
    (declare(site, "nameless", "it = good") / "METADATA").unlink()
    (declare(site, "binary", "") / "entry_points.txt").write_bytes(b"\xff")
    install_built(site).write_bytes(b"\x7fELF")
    install(site, "needy", "needy", "n", more="plugin.requires = { absent = '*' }")
    install(site, "exposed", "exposed", "e").chmod(0o777)
    install(site, "good", "p", "k")
    runtime = kerndock.Runtime(bundled_plugins=False)
    assert [*paths_of(runtime)] == ["p"]
    assert "nameless" in caplog.text
    assert runtime.reload().problems == ()
    with refused("not_found", "stored.so", "requires absent", "world-writable"):
        runtime.kernel("twice")


def test_only_the_copy_of_a_distribution_that_python_imports_counts(site, monkeypatch):
    install(site, "acme", "old", "k")
    install(Path("newer"), "acme", "new", "k")
    monkeypatch.syspath_prepend("newer")
    assert [*paths_of(kerndock.Runtime(bundled_plugins=False))] == ["new"]


def test_a_reload_and_a_pickle_find_what_has_been_installed_since(site):
    first = install(site, "zeta", "p", "k")
    runtime = kerndock.Runtime()
    pickled = pickle.dumps(runtime)
    install(site, "acme", "q", "j")
    assert pickle.loads(pickled).kernel("j").name == "q.j"
    install(site, "alpha", "p", "k")
    assert runtime.reload() == kerndock.ReloadReport(("q",), (), ())
    assert paths_of(runtime)["p"] == first
    (first / "plugin.toml").write_text("?")
    assert "zeta/p/plugin.toml" in runtime.reload().problems[0]


def test_they_need_a_trusted_signature(site):
    install_built(site)
    for name in "kept.so", "kept.so.sig":
        shutil.copy(STORED / "0.6" / name, site / "acme")
    runtime = kerndock.Runtime(trust=[STORED / "0.6/vendor.pem"])
    assert "kept" in paths_of(runtime)
    with refused("not_found", "stored.so", "signature"):
        runtime.kernel("stored.twice")


@pytest.mark.parametrize("how", ["add_path", "reload", "add_source"])
def test_a_displaced_plugin_that_anyone_may_now_write_loads_nothing_more(site, how):
    library = install_built(site)
    Path("own").mkdir()
    runtime = kerndock.Runtime(device="cpu", plugin_paths=["own"] if how == "reload" else [])
    theirs = runtime.kernel("twice")
    own = write_plugin(Path("own/stored"), "twice")
    if how == "add_source":
        runtime.add_source((own / "plugin.toml").read_text(), {"k.cu": ""})
    else:
        runtime.reload() if how == "reload" else runtime.add_path("own")
    assert runtime.kernel("twice").parameters == ()
    library.chmod(0o666)
    runtime.reload()
    with refused("bad_plugin", "can't load", "world-writable"):
        theirs(floats(1))
    library.chmod(0o644)
    runtime.reload()
    assert theirs(floats(1, 2)).tolist() == [2, 4]


@pytest.mark.parametrize("lapse", ["no longer trusted", "no longer lists it"])
def test_a_displaced_plugin_loads_nothing_more_once_its_key_or_its_lock_has_gone(site, lapse):
    site = site.rename("site")
    for folder in site / "acme", Path("own"):
        folder.mkdir()
    shutil.copy(STORED / "0.6/kept.so", site / "acme")
    shutil.copytree(STORED / "0.6/source", "own/source")
    shutil.copy(STORED / "0.6/vendor.pem", ".")
    installed = {"device": "cpu", "installed_paths": [site / "acme"]}

    def lock(paths):
        Path("d.toml").write_text(f"plugins = {{ lock = 'lock', {paths} }}")
        command(site, "lock", "--config", "d.toml")

    if lapse == "no longer trusted":
        shutil.copy(STORED / "0.6/kept.so.sig", site / "acme")
        shutil.copy(STORED / "0.6/source.sig", "own")
        runtime = kerndock.Runtime(**installed, trust=["vendor.pem"])
    else:
        lock("installed_paths = ['site/acme']")
        runtime = kerndock.Runtime(**installed, lock_file="lock")
        lock("paths = ['own']")
    theirs = runtime.kernel("kept.count")
    assert runtime.add_path("own").replaced == ("kept",)
    Path("vendor.pem").unlink()
    runtime.reload()
    with refused("bad_plugin", "can't load", "acme/kept.so", lapse):
        theirs(floats(1))


def test_a_replaced_version_that_a_step_still_calls_is_reviewed_too(site):
    library = install_built(site)
    caller = write_plugin(site / "acme/caller", more="plugin.requires = { stored = '*' }")
    with (caller / "plugin.toml").open("a") as manifest:
        manifest.write("\nkernels.k.params = ['in f32 x[n]', 'out f32 y[n]']")
        manifest.write("\nkernels.k.steps = ['stored.twice(x, y)']")
    runtime = kerndock.Runtime(device="cpu")
    theirs = runtime.kernel("caller.k")
    runtime.add_path(write_plugin(Path("own/caller"), "k"))
    assert runtime.add_path(library).replaced == ("stored",)
    library.chmod(0o666)
    runtime.reload()
    with refused("bad_plugin", "can't load", "world-writable"):
        theirs(floats(1))


def test_the_command_sees_them_and_a_lock_holds_them(site):
    site = site.rename("site")  # PYTHONPATH can't hold a colon.
    library = install_built(site)
    Path("d.toml").write_text("device = 'cpu'\nplugins = { lock = 'lock', bundled = false }")
    deployed = "--config", "d.toml", "--device", "cpu"
    assert [*json.loads(command(site, "lock", *deployed, "--json").stdout)["plugins"]] == ["stored"]

    install(site, "aaa", "stored", "twice")
    install(site, "other", "unlisted", "k")
    ran = command(site, "run", "twice", "x=1,2", *deployed)
    assert (ran.stdout, ran.stderr) == ("out = [2, 4]\n", "")
    assert "not in the lock file" in command(site, "run", "k", *deployed, status=1).stderr
    doctor = json.loads(command(site, "doctor", *deployed, "--json").stdout)
    assert [plugin["name"] for plugin in doctor["plugins"]] == ["stored"]
    assert "other/unlisted" in str(doctor["notes"])
    assert "1 passed" in command(site, "check", "stored.twice", *deployed).stdout

    library.write_bytes(library.read_bytes() + b" ")
    assert "SHA-256" in command(site, "doctor", *deployed, status=1).stdout


def test_a_lock_says_which_it_pins_and_takes_an_unsigned_one_only_by_name(site):
    site = site.rename("site")
    install(site, "aaa", "kept", "k")
    install(site, "acme", "p", "k")
    install(site, "other", "q", "k")
    for name in "kept.so", "kept.so.sig":
        shutil.copy(STORED / "0.6" / name, site / "other")
    trust = f"trust = ['{STORED}/0.6/vendor.pem']"

    def lock(keys):
        Path("d.toml").write_text(f"[plugins]\nlock = 'lock'\nbundled = false\n{keys}")
        report = json.loads(command(site, "lock", "--config", "d.toml", "--json").stdout)
        return [*report["plugins"]], "\n".join(report["warnings"])

    locked, said = lock(f"{trust}\nallow = ['*']")
    assert locked == ["kept"]
    assert "pins the installed plugin kept, version 1.2.0-rc.1 at" in said
    assert "acme/p: it is installed and not signed" in said
    assert lock(f"{trust}\nallow = ['p.*']")[0] == ["p"]
    assert lock(trust)[0] == ["kept", "p"]

    # The old lock has the name kept for the signed plugin, and p for other bytes.
    (site / "other/kept.so").unlink()
    (site / "acme/p/k.cu").write_text("// Upgraded.")
    locked, said = lock(trust)
    assert locked == []
    for plugin in "aaa/kept", "acme/p":
        assert f"{plugin}: it is installed and not signed, and the old lock has other sums" in said
    write_plugin(Path("p"), "k", more="a typo")
    assert lock("paths = ['p']")[0] == ["kept", "q"]


@pytest.mark.parametrize(
    ("plugin", "package"),
    [
        ("torch", "kerndock_plugin_torch"),
        ("My-Blur_", "kerndock_plugin_my_blur"),
        ("_", "kerndock_plugin"),
    ],
)
def test_a_new_plugins_package_is_harmless_and_fetches_no_kerndock(site, plugin, package):
    tomllib = pytest.importorskip("tomllib")
    command(site, "new", plugin)
    written = tomllib.loads(Path(plugin, "pyproject.toml").read_text())
    assert written["project"]["name"] == package.replace("_", "-")
    assert [*written["project"]["entry-points"]["kerndock.plugins"].values()] == [package]
    assert written["build-system"]["requires"] == ["scikit-build-core>=0.11"]
    assert "dependencies" not in written["project"]


def test_new_keeps_a_pyproject_that_is_there(site):
    Path("pyproject.toml").write_text("# Mine.")
    assert "pyproject.toml is there already" in command(site, "new", ".").stderr
    assert (Path("pyproject.toml").read_text(), Path("plugin.toml").exists()) == ("# Mine.", True)
