"""A dotted name in the settings has to exist."""

import pytest

STORE = """
from app.base import Base
from outside import thing

class Store(Base):
    limit: int
    def __init__(self, path):
        self.rows = []
    def load(self):
        kept = []
        def inner(): ...

STORE = Store("")
def prompt(): ...
"""
FILES = {
    "src/app/__init__.py": "from .store import Store as Exported",
    "src/app/store.py": STORE,
    "src/app/base.py": "class Base:\n    def send(self, messages): ...",
    "src/app/use.py": "from app.remote import ask\nask()\nstore.post()",
    "store.py": "",
}


@pytest.mark.parametrize(
    "name",
    [
        *("app.store.Store.rows", "app.store.Store.limit", "app.store.Store.load"),
        *("app.store.Store.load.kept", "app.store.Store.__init__.path", "app.store.prompt"),
        *("app.store.Store.load.inner", "app.store.STORE", "app.store.STORE.rows"),
        *("app.store.Store.send", "app.Exported.rows", "src.app.store.STORE", "app.store.thing"),
    ],
)
def test_a_name_that_exists_is_accepted(workspace, name):
    result = workspace.write(FILES).run("--histories", name)
    assert (result.status, name in result.err) == (0, False), result.err


@pytest.mark.parametrize("setting", ["histories", "prompts", "tool-lists", "wrappers"])
@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("app.store.Store.row", "app.store.Store.rows"),
        ("app.store.Stor.rows", "app.store.Store.rows"),
        ("app.stor.Store.rows", "app.store.Store.rows"),
        ("app.store.Store.sent", "app.store.Store.send"),
        ("app.store.Store.load.kep", "app.store.Store.load.kept"),
    ],
)
def test_a_wrong_name_exits_2_with_the_nearest(workspace, setting, wrong, right):
    result = workspace.write(FILES).configure(f'{setting} = ["{wrong}"]').run()
    assert result.status == 2
    assert (
        f"{setting}: '{wrong}' does not exist in the project. Did you mean '{right}'?" in result.err
    )


@pytest.mark.parametrize(("name", "kind"), [("app.store", "module"), ("app.store.Store", "class")])
def test_a_module_or_a_class_holds_no_history(workspace, name, kind):
    result = workspace.write(FILES).run("--histories", name)
    assert result.status == 2
    assert f"is a {kind}" in result.err


def test_a_name_in_another_package_gets_a_note(workspace):
    result = workspace.write(FILES).run("--prompts", "ap.store.prompt")
    assert result.status == 0
    assert "was not used. Did you mean 'app.store.prompt'?" in result.err


@pytest.mark.parametrize("name", ["company.gateway.ask", "app.remote.ask", "store.post", "ask"])
def test_a_wrapper_may_lie_outside_the_project(workspace, name):
    result = workspace.write(FILES).run("--wrappers", name)
    assert (result.status, "wrappers" in result.err) == (0, False), result.err
