"""Serve a stand-in knomit. Prints its URL, and runs until stdin closes."""

import argparse
import collections
import sys

from tests.support.standin import StandIn

parser = argparse.ArgumentParser(prog="python -m tests.support.standin", description=__doc__)
parser.add_argument("--port", type=int, default=0, help="default: any free one")
parser.add_argument("--corpus", action="store_true", help="start with the recorded state")
parser.add_argument("--facts", metavar="FILE", help="start with facts laid out as in corpus.jsonl")
parser.add_argument("--delay", type=float, default=0, help="seconds added to each request")
options = parser.parse_args()

standin = StandIn(port=options.port)
standin.delay = options.delay
# No test can read them from outside, and a benchmark makes a great many.
standin.requests = collections.deque(maxlen=0)
if options.corpus:
    standin.load_corpus()
if options.facts:
    standin.load_facts(options.facts)
with standin:
    print(standin.url, flush=True)
    sys.stdin.read()
