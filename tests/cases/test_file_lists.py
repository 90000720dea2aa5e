"""Lists that are worked by context menu and double click, whose rows look different while selected."""

import pytest

from tests.apps.drive import Drive
from tests.cases.lessons import learning
from tests.cases.verdicts import assert_replays, assert_stops


@pytest.fixture
def drive(request, client, site):
    drive = site(Drive(**getattr(request, "param", {})))
    with learning(client, drive, 'Delete the file "notes.txt"', name="notes.txt") as lesson:
        lesson.right_click("notes.txt")
        lesson.click("Delete")
    return drive


def test_the_selected_row_is_found_and_its_going_confirms_a_delete_whatever_the_ages_say(client, drive):
    drive.ticking = False
    assert_replays(client, drive, 'Delete the file "first.txt"', ("delete", "first.txt"))


@pytest.mark.parametrize("drive", [{"row_class": "file"}], indirect=True)
def test_the_only_row_is_found_though_it_is_selected(client, drive):
    drive.files = ("last.txt",)
    assert_replays(client, drive, 'Delete the file "last.txt"', ("delete", "last.txt"))


def test_a_button_in_another_list_is_not_taken_for_a_row(client, drive):
    assert_stops(client, drive, 'Delete the file "Shared"', "not_found", naming="Shared")


def test_a_field_with_no_label_is_taught_by_its_focus(client, site):
    drive = site(Drive())
    with learning(client, drive, 'Rename "notes.txt" to "a.txt"', old="notes.txt", new="a.txt") as lesson:
        lesson.right_click("notes.txt")
        lesson.click("Rename")
        lesson.type(None, "a.txt")
        lesson.press("Enter")
    assert_replays(client, drive, 'Rename "plan.txt" to "b.txt"', ("rename", "plan.txt", "b.txt"))


def test_a_double_click_is_replayed_as_one(client, site):
    drive = site(Drive())
    with learning(client, drive, 'Open the file "notes.txt"', name="notes.txt") as lesson:
        lesson.double_click("notes.txt")
    assert_replays(client, drive, 'Open the file "plan.txt"', ("open", "plan.txt"))
