"""Each kind of step is taught once and replayed with other values."""

from pathlib import Path

import pytest

from tests.apps import files as files_app
from tests.apps.board import Board
from tests.apps.chat import Chat
from tests.apps.contacts import Contacts
from tests.apps.files import Files
from tests.apps.settings import Settings
from tests.apps.shop import Shop
from tests.cases.lessons import learning
from tests.cases.verdicts import assert_replays


def test_select_chooses_the_option_that_the_request_names(client, site):
    shop = site(Shop())
    with learning(client, shop, 'Order with "Express" shipping', shipping="Express") as lesson:
        lesson.click("Checkout")
        lesson.select("Shipping", "Express")
        lesson.click("Place order")
    for shipping in ("Standard", "Express"):
        assert_replays(client, shop, f'Order with "{shipping}" shipping', ("order", "", shipping, False))


def test_check_clears_the_box_that_the_request_names(client, site):
    settings = site(Settings(control="form"))
    with learning(client, settings, 'Turn "Location" off', switch="Location") as lesson:
        lesson.check("Location", on=False)
        lesson.click("Save")
    settings.switches["Bluetooth"] = True
    assert_replays(client, settings, 'Turn "Bluetooth" off', ("switches", "Location"))


@pytest.mark.parametrize("label", [None, "Message"], ids=["where the focus is", "in a named field"])
def test_press_sends_a_form(client, site, label):
    chat = site(Chat())
    with learning(client, chat, 'Say "On my way"') as lesson:
        lesson.type("Message", "On my way")
        lesson.press("Enter", label=label)
    assert_replays(client, chat, 'Say "Running late"', ("say", "Running late"))


def test_hover_opens_a_menu(client, site):
    files = site(Files())
    with learning(client, files, 'Make a folder called "Taxes"') as lesson:
        lesson.hover("Organise")
        lesson.click("New folder")
        lesson.type("Folder name", "Taxes")
        lesson.click("Create")
    assert_replays(client, files, 'Make a folder called "Trips"', ("folder", "Trips"))


@pytest.mark.parametrize("missed", [False, True])
def test_scroll_loads_more_of_a_list(client, site, monkeypatch, missed):
    files = site(Files())
    with learning(client, files, "Restore the files of 2010", year="2010") as lesson:
        lesson.click("Archive")
        lesson.scroll("down")
        lesson.click("Restore", near="2010")
    if missed:  # each batch of rows is scrolled past before a frame is drawn, so the end never leaves the view
        hasty = files_app._ARCHIVE.replace("}).observe", "  scrollTo(0, 1e6);\n}).observe")
        monkeypatch.setattr(files_app, "_ARCHIVE", hasty.replace("  scrollTo", "  if (end.isIntersecting) scrollTo"))
    assert_replays(client, files, "Restore the files of 2003", ("restore", "2003"))


def test_upload_sends_the_file_that_the_request_names(client, site, tmp_path):
    files = site(Files())
    first, second = tmp_path / "plan.txt", tmp_path / "año fiscal.txt"
    first.write_bytes(b"first")
    second.write_bytes(b"second")
    with learning(client, files, f'Upload "{first}"', document=str(first)) as lesson:
        lesson.upload("Document", str(first))
        lesson.click("Upload", role="button")
    assert_replays(client, files, f'Upload "{second}"', ("upload", second.name, b"second"))


def test_download_yields_the_file_that_the_request_names(client, site):
    files = site(Files())
    with learning(client, files, 'Download "budget.csv"', name="budget.csv") as lesson:
        lesson.download("Download", near="budget.csv")
    result = assert_replays(client, files, 'Download "rota.csv"')
    assert [(path.name, path.read_text()) for path in map(Path, result.files)] == [("rota.csv", "mon,Ann\n")]


def test_a_javascript_confirm_is_answered_as_it_was_taught(client, site):
    files = site(Files())
    with learning(client, files, 'Remove "budget.csv"', name="budget.csv") as lesson:
        lesson.click("Remove", near="budget.csv")
        lesson.click("OK")
    assert_replays(client, files, 'Remove "rota.csv"', ("remove", "rota.csv"))


def test_a_value_is_read_on_a_page_that_back_then_leaves(client, site):
    contacts = site(Contacts())
    with learning(client, contacts, 'What is the note of "Carla Diaz"?') as lesson:
        lesson.click("Edit", near="Carla Diaz")
        lesson.read("Note")
        lesson.back()
    assert assert_replays(client, contacts, 'What is the note of "Eva Novak"?').answer == "On leave"


def test_hash_routes_and_controls_with_no_role_are_followed(client, site):
    board = site(Board())
    with learning(client, board, 'Add the card "Order parts" to "Apollo"') as lesson:
        lesson.click("Apollo")
        lesson.type("Card title", "Order parts")
        lesson.click("Add card")
    for project in ("Borealis", "Cassini"):
        assert_replays(client, board, f'Add the card "Ship it" to "{project}"', ("card", project, "Ship it"))
