import pytest
from textual.events import Paste

from tests.factories import call, save, small_factory
from tools.driving import keyed, using


@pytest.fixture
def factory(tmp_path):
    return small_factory(tmp_path)


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
@keyed
async def test_the_map_tells_what_starts_a_pipeline_and_debugs_it(factory, size):
    async with using(factory, size=size) as user:
        await user.type("ingest")
        assert "via Nightly → Ingest" in user.screen
        assert all(line.endswith("╮") for line in user.screen.splitlines() if line.startswith("╭"))
        await user.press("enter")
        assert user.debugger.computed.loaded.pipeline.name == "Ingest"


@pytest.mark.parametrize(("keys", "region"), [("enter", "test"), ("tab enter", "north")])
@keyed
async def test_a_pipeline_is_debugged_with_its_defaults_or_as_its_trigger_would(factory, keys, region):
    async with using(factory) as user:
        await user.press(keys)
        assert user.debugger.record.root.parameters["region"] == region


@keyed
async def test_the_debugger_shows_the_map_on_its_pipeline_and_gets_back(factory):
    async with using(factory / "pipeline" / "Ingest.json") as user:
        debugger = user.debugger
        await user.press("M")
        assert "─ Ingest ─" in user.screen
        await user.press("q escape escape")
        assert user.app.screen is user.view
        assert user.debugger is debugger
        await user.press("M up enter")
        assert "Nightly" in user.first_line


@pytest.mark.parametrize("keys", ["enter", "enter c"])
@keyed
async def test_a_narrow_footer_keeps_the_way_back_to_the_map(factory, keys):
    async with using(factory, size=(80, 24)) as user:
        await user.press(keys)
        assert " M map " in user.screen.splitlines()[-1]


@keyed
async def test_the_details_lead_to_callers_and_to_the_users_of_data(factory):
    async with using(factory) as user:
        await user.press("down tab down down down down down enter")
        assert "Written by (1)" in user.screen
        assert "Read by (1)" in user.screen
        await user.press("escape tab enter")
        assert "─ Nightly ─" in user.screen


@keyed
async def test_problems_arrive_beside_their_pipeline(factory):
    async with using(factory, size=(160, 48)) as user:
        user.app.post_message(Paste("report\n"))
        await user.until(lambda: "1 error" in user.screen and "'Gone'" in user.screen)
        await user.type("[/]")
        await user.press("enter down right left tab enter escape")
        assert "No pipeline, trigger" in user.screen


@keyed
async def test_a_cause_that_many_share_is_shown_once_beside_each(tmp_path):
    for name in ("First", "Second"):
        save(tmp_path, "pipeline", name, activities=[call("Gone"), call("Gone") | {"name": "Again"}])
    async with using(tmp_path) as user:
        await user.until(lambda: user.screen.count("1 error") == 2)
        assert "Run Gone and 1 more" in user.screen


@keyed
async def test_rows_fold_and_a_circle_ends(tmp_path):
    save(tmp_path, "pipeline", "Ping", activities=[call("Pong")])
    save(tmp_path, "pipeline", "Pong", activities=[call("Ping")])
    async with using(tmp_path) as user:
        await user.press("right right right right")
        assert user.screen.count("calls back up") == 1
        await user.press("left left")
        assert "▸ Pong" in user.screen
        assert "calls back up" not in user.screen


@keyed
async def test_a_file_that_changed_under_the_map_is_read_again(factory):
    async with using(factory) as user:
        save(factory, "pipeline", "Nightly", activities=[call("Report")])
        await user.press("enter")
        assert "Run Report" in user.screen


@keyed
async def test_findings_spell_out_the_errors_that_the_map_and_the_tree_mark(factory):
    async with using(factory) as user:
        await user.type("report")
        await user.press("enter 7")
        await user.until(lambda: "If one activity alone fails" in user.screen)
        assert "Run Gone: the pipeline 'Gone' is not in this folder" in user.screen


async def checked(user):
    """Wait for the check, by when the files are watched."""
    await user.until(lambda: "checking…" not in user.screen)


@keyed
async def test_the_map_follows_its_files_and_keeps_the_selection_and_the_folds(factory):
    async with using(factory) as user:
        await checked(user)
        await user.press("left down down")
        selected = user.app.screen.calls.node.name
        save(factory, "pipeline", "Another", activities=[call("Missing")])
        await user.until(lambda: "5 pipelines" in user.screen)
        assert (user.app.screen.calls.node.name, "▸ Nightly" in user.screen) == (selected, True)
        assert "1 error" in next(line for line in user.screen.splitlines() if "Another" in line)


@keyed
async def test_a_search_follows_a_dataset_beside_the_opened_folder(factory):
    save(factory, "dataset", "Sales", type="AzureSqlTable", typeProperties={"table": "old"})
    async with using(factory / "pipeline") as user:
        await checked(user)
        await user.type("fact")
        for table in ("fact_sales", "fact_orders"):
            save(factory, "dataset", "Sales", type="AzureSqlTable", typeProperties={"table": table})
            await user.until(lambda table=table: f"Sales: {table}" in user.screen)
        assert "Search: fact▏" in user.screen


@keyed
async def test_a_folder_that_cannot_be_read_keeps_the_last_map(tmp_path):
    async with using(factory := small_factory(tmp_path / "factory")) as user:
        await checked(user)
        factory.rename(tmp_path / "away")
        await user.until(lambda: "This is the last map that could be read" in user.screen)
        await user.press("down")
        assert all(each in user.screen for each in ("Nightly", "there is no such file or folder"))
        (tmp_path / "away").rename(factory)
        await user.until(lambda: "4 pipelines" in user.screen)
        assert "last map" not in user.screen
