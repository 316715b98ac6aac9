"""Usage: ids.py ADDRESS...; takes IDs from the replicas in turn until its input is closed."""

import http.client
import itertools
import select
import sys
import urllib.error
import urllib.request

for address, path in zip(itertools.cycle(sys.argv[1:]), itertools.cycle(["/id", "/ids?n=200"])):
    request = urllib.request.Request(f"http://{address}{path}", headers={"Authorization": "Bearer s3cret"})
    try:
        with urllib.request.urlopen(request, timeout=30) as reply:
            print("\n".join(str(int(line)) for line in reply.read().split()), flush=True)
    except urllib.error.HTTPError as error:
        assert error.code == 503 and error.headers["Retry-After"] == "1"
        print("unavailable", flush=True)
    except (OSError, http.client.HTTPException):
        pass  # The killed replica.
    if select.select([sys.stdin], [], [], 0.005)[0]:
        break
