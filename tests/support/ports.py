"""A loopback port for a server that stops and comes back."""

import socket
import sys


class Port:
    """Bound but not listening, so that nothing else is given it between two lives."""

    def __init__(self):
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.number = self._socket.getsockname()[1]
        if sys.platform != "linux":  # Elsewhere it would keep our own server out too.
            self.release()

    def release(self):
        self._socket.close()
