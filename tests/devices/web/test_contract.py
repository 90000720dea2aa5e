import pytest

from tests.devices.contract import DeviceContract
from tests.devices.driver import Driver
from tests.devices.web.conftest import Show

APP = """
<p><label>Name <input value=Ann></label> <label>Password <input type=password></label>
<p><label><input type=checkbox> Active</label>
<p><button id=save onclick="count.textContent = `Saved ${++saves}`">Save</button> <button disabled>Locked</button>
<p><button onclick="save.remove()">Remove</button>
<button onclick="setTimeout(() => late.textContent = 'Arrived', 50)">Later</button>
<p id=count>Saved 0<p id=late><script>saves = 0</script>
"""


class TestWebDevice(DeviceContract):
    @pytest.fixture
    def app(self, web: Driver, show: Show) -> Driver:
        show(APP)
        return web
