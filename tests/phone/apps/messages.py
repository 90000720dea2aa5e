from functools import partial

from tests.phone.views import across, button, column, entry, icon, page, row, rows, text

PACKAGE, NAME = "com.simplemobiletools.smsmessenger", "Messages"


def conversation(phone, number):
    form = {}

    def send():
        phone.data["sent"].append({"address": number, "body": form.pop("body", "")})

    def draw():
        said = (each["body"] for each in phone.data["sent"] if each["address"] == number)
        field = entry(form, "body", "Type a message…", "thread_type_message", tells_hint=False)
        bubbles = rows(*(column(text(body, "thread_message_body")) for body in said))
        return page(number, bubbles, across(field, icon("Send", send, "thread_send_message")), up=phone.close)

    return draw


def first_screen(phone):
    def new():
        form = {}

        def confirm():
            phone.close()
            phone.open(conversation(phone, form["to"]))

        def draw():
            field = entry(form, "to", "Add Contact or Number…", "new_conversation_address")
            return page("New conversation", across(field, form.get("to") and icon("Confirm", confirm)), up=phone.close)

        phone.open(draw)

    def draw():
        latest = {each["address"]: each["body"] for each in phone.data["sent"]}
        threads = (row(to, body, partial(phone.open, conversation(phone, to))) for to, body in latest.items())
        return page(NAME, rows(*threads), button("", new, "conversations_fab", desc="New conversation"))

    return draw
