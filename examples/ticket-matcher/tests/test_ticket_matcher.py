from skillstream.testing import StageContract


class TestTicketMatch(StageContract):
    stage = "match"
    replacement = "tickets"

    def test_a_ticket_number_is_read_past(self):
        with self.taught() as (client, app):
            assert client.run('[OPS-12] Add "Bo Chen" to the Research team', on=app.address, mode="replay").ok
            assert app.people["Bo Chen"] == "Research"
