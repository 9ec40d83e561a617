"""Answers WS-Discovery probes as cameras would, by unicast on loopback."""

import socketserver
import threading


def probe_match(urls, name="Gate%20dome"):
    return f"""<?xml version="1.0"?>
        <e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope"
            xmlns:d="http://schemas.xmlsoap.org/ws/2005/04/discovery"><e:Body><d:ProbeMatches><d:ProbeMatch>
        <d:Scopes>onvif://www.onvif.org/name/{name} onvif://www.onvif.org/hardware/PTZ-30</d:Scopes>
        <d:XAddrs>{urls}</d:XAddrs></d:ProbeMatch></d:ProbeMatches></e:Body></e:Envelope>""".encode()


class _Answer(socketserver.BaseRequestHandler):
    def handle(self):
        probe, port = self.request
        self.server.probes.append(probe)
        for reply in self.server.replies:
            port.sendto(reply, self.client_address)


class DiscoveryPeer(socketserver.UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Answer)
        self.address, self.probes, self.replies = self.server_address, [], []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
