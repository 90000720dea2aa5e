from functools import partial

from tests.phone.apps import messages
from tests.phone.views import V, across, alert, button, column, entry, icon, page, row, rows, text

PACKAGE, NAME = "com.google.android.contacts", "Contacts"


def first_screen(phone):
    def editor(contact=None):
        form = dict(contact or {"name": "", "number": "", "note": ""})

        def save():
            if contact is None and any(each["name"] == form["name"] for each in phone.data["contacts"]):
                form["error"] = "A contact with this name already exists"
                return
            form.pop("error", None)
            phone.close()
            if contact is None:
                phone.data["contacts"].append(form)
                details(form)
            else:
                contact.update(form)
            phone.toast = "Contact saved"

        phone.open(
            lambda: page(
                "Edit contact" if contact else "Create contact",
                rows(
                    column(entry(form, "name", "Name"), form.get("error") and text(form["error"], "textinput_error")),
                    column(entry(form, "number", "Phone")),
                    column(entry(form, "note", "Notes")),
                ),
                across(button("Cancel", phone.close), button("Save", save, "toolbar_button")),
            )
        )

    def details(contact):
        chat = partial(phone.open, messages.conversation(phone, contact["number"]), messages.PACKAGE)
        phone.open(
            lambda: page(
                contact["name"],
                across(text("Call", "verb_call", tap=lambda: None), text("Text", "verb_text", tap=chat)),
                column(text("Mobile", "label"), text(contact["number"], "header")),
                contact["note"] and column(text("Note", "label"), text(contact["note"], "header")),
                up=phone.close,
                actions=[icon("Edit contact", partial(editor, contact), "menu_edit")],
            )
        )

    def offer_to_delete(contact):
        def delete():
            phone.data["contacts"].remove(contact)
            phone.close()
            phone.toast = "1 contact deleted"

        phone.show(lambda: alert("Delete this contact?", button("Cancel", phone.close), button("Delete", delete)))

    def draw():
        listed = sorted(phone.data["contacts"], key=lambda each: each["name"])
        cells = (row(c["name"], tap=partial(details, c), hold=partial(offer_to_delete, c)) for c in listed)
        return page(NAME, rows(*cells), V("ImageButton", "", "floating_action_button", "Create contact", tap=editor))

    return draw
