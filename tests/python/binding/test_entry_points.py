"""Packages are laid out by hand here, as pip would install them."""

import os
import shutil

import pytest


@pytest.fixture
def install(tmp_path, monkeypatch):
    def lay_out(plugin, package, site="site", text=None):
        folder = tmp_path / site / package.replace(".", "/")
        folder.mkdir(parents=True)
        shutil.copy(plugin, folder)
        (tmp_path / site / package.split(".")[0] / "__init__.py").write_text("raise SystemExit('it was imported')")
        metadata = tmp_path / site / f"{plugin.stem}-1.0.dist-info"
        metadata.mkdir()
        text = text or f"[console_scripts]\nrun = other:main\n\n[opdock.plugins]\nmine = {package}\n\n[z]\nz = z\n"
        (metadata / "entry_points.txt").write_text(text)
        monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{tmp_path / site}")

    return lay_out


def test_plugins_are_found_at_import_and_loaded_on_first_use(install, run_python, spice_path, examples_folder):
    install(spice_path, "spice_plugin")
    install(examples_folder / "libopdock_npu.so", "vendor.libs")
    run_python("""
        import sys, opdock
        states = lambda: [each.state for each in opdock.plugins() if each.name in ("npu", "spice")]
        assert (opdock.ones(1) + 1).item() == 2 and "importlib.metadata" not in sys.modules
        assert states() == ["found", "found"]
        assert opdock.ones(1, device="npu:1").device == "npu:1" and states() == ["loaded", "found"]
        from opdock.ops.spice import season
        assert season(opdock.ones(1)).item() == 1.5
    """)


def test_the_first_installation_on_the_path_counts(install, run_python, spice_path):
    install(spice_path, "first", site="near")
    install(spice_path, "second", site="far")
    program = "import opdock; print(*(each.path.parent.name for each in opdock.plugins() if each.name == 'spice'))"
    assert run_python(program) == "first"


def test_windows_line_ends_and_comments_are_read(install, run_python, spice_path):
    install(spice_path, "pack", text="[opdock.plugins]\r\n# old = gone\r\n mine=pack \r\n")
    assert run_python("import opdock; print(dir(opdock.ops))") == "['spice']"


@pytest.mark.parametrize("value", ["absent", "pack:register", "os", ""])
def test_an_entry_point_that_names_no_package_only_warns(install, run_python, spice_path, value):
    install(spice_path, "pack", text=f"[opdock.plugins]\nmine = {value}\n")
    warning = run_python("""
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            import opdock
        print(*(each.message for each in caught))
    """)
    assert "libopdock_spice-1.0.dist-info" in warning
    assert f"{value!r} is no package" in warning


def test_the_working_directory_is_not_searched(install, run_python, spice_path, monkeypatch, tmp_path):
    path = os.environ["PYTHONPATH"]
    install(spice_path, "pack")
    monkeypatch.setenv("PYTHONPATH", path)
    monkeypatch.chdir(tmp_path / "site")
    assert run_python("import opdock; print(dir(opdock.ops))") == "[]"


def test_an_editable_installation_is_followed(install, run_python, spice_path, monkeypatch, tmp_path):
    install(spice_path, "pack")
    (tmp_path / "source").mkdir()
    (tmp_path / "site" / "pack").rename(tmp_path / "source" / "pack")
    shutil.copytree(tmp_path / "source" / "pack", tmp_path / "pack")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{tmp_path / 'source'}")
    program = "import opdock; print(*(each.path for each in opdock.plugins() if each.name == 'spice'))"
    assert run_python(program) == str(tmp_path / "source" / "pack" / spice_path.name)
