import gc
import signal
import sys

from .cli import main

gc.disable()  # A trace is millions of objects that live to the end, and the collector would scan them again and again.
for stop in (signal.SIGINT, signal.SIGPIPE):
    signal.signal(stop, signal.SIG_DFL)  # End quietly, as other commands do.
sys.exit(main())
