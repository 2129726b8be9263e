import socket

from streamlit import net_util

from pages.ui import server


def test_streamlit_looks_up_no_outside_address(monkeypatch):
    """Fails if a release of Streamlit gains another way to find the machine's address."""
    monkeypatch.setattr(socket, "socket", None)
    lookups = [name for name in vars(net_util) if name.startswith("get_") and name.endswith("_ip")]
    assert server.ROUTES and {name: getattr(net_util, name)() for name in lookups} == {
        "get_external_ip": None,
        "get_internal_ip": None,
    }
