"""A Serve application that answers with its cluster's version, and a client that keeps calling it."""

import collections
import json
import os
import time
import urllib.request


def build(args):
    from ray import serve

    @serve.deployment(num_replicas=2)
    class Version:
        def __call__(self, request):
            return os.environ["VERSION"]

    return Version.bind()


def call_for_ever(url):
    """Prints each second how often it has had each answer, and each failure."""
    answers, failures = collections.Counter(), collections.Counter()
    while True:
        for _ in range(5):
            try:
                with urllib.request.urlopen(url, timeout=60) as reply:
                    answers[reply.read().decode()] += 1
            except Exception as error:
                failures[repr(error)] += 1
            time.sleep(0.2)
        print(json.dumps({"answers": answers, "failures": failures}), flush=True)


if __name__ == "__main__":
    call_for_ever(os.environ["URL"])
